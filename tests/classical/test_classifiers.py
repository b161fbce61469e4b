import numpy as np
import onnxruntime
import pytest
import soundfile
import torch
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ganba.audio.decode import decode
from ganba.classical.classifiers import CLASSIFIERS
from ganba.classical.config import ClassicalConfig
from ganba.classical.mixture import Mixture, em_pass
from ganba.errors import InputError
from ganba.export.gmm import export_gmm
from ganba.features.cqcc import cqcc
from ganba.metrics.curves import eer

SMALL = ClassicalConfig(gmm_components=4, gmm_passes=3, adaboost_rounds=5)


def corpus(seed, count=120, gap=0.8):
    """One clip in five is bona fide. One coefficient is far from zero and one constant, as in real cepstra."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 5 == 0
    clips = [random.normal(gap * label, 1, (random.integers(20, 90), 4)) for label in labels]
    return [(clip * [100, 1, 1, 0] + [-2000, 0, 0, 3]).astype(np.float32) for clip in clips], labels


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifier_contract(name, tmp_path):
    classifier, (clips, labels) = CLASSIFIERS[name], corpus(1)
    model = classifier.fit(*corpus(0), SMALL, "cpu", 3)
    scores = model.score(clips)
    assert scores.dtype == np.float32
    assert (scores[labels] > 0).mean() > 0.85
    assert (scores[~labels] < 0).mean() > 0.85
    assert len(set(scores)) > 100
    np.testing.assert_allclose(model.score(clips[7:8]), scores[7:8], atol=1e-6)
    assert model.score([]).shape == (0,)

    model.save(tmp_path / "first")
    classifier.fit(*corpus(0), SMALL, "cpu", 3).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    np.testing.assert_array_equal(classifier.load(tmp_path / "first").score(clips), scores)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_bad_input_is_refused(name, tmp_path):
    classifier, (clips, labels) = CLASSIFIERS[name], corpus(0, 20)
    for bad_labels in (np.zeros(20, bool), labels[:-1], np.where(labels, "bonafide", "spoof")):
        with pytest.raises(InputError, match=r"labels|both classes"):
            classifier.fit(clips, bad_labels, SMALL)
    model = classifier.fit(clips, labels, SMALL)
    for clip in (np.zeros((9, 5)), np.zeros((0, 4)), np.full((9, 4), np.nan)):
        with pytest.raises(InputError, match="features"):
            model.score([clip])
    (tmp_path / "junk").write_bytes(b"not a model")
    CLASSIFIERS["svm" if name == "svmstats" else "svmstats"].fit(clips, labels, SMALL).save(tmp_path / "another")
    for file in ("junk", "another", "missing"):
        with pytest.raises(InputError, match=file):
            classifier.load(tmp_path / file)


@pytest.mark.parametrize("setting", [{"gmm_components": 0}, {"svm_penalty": float("nan")}, {"svm_max_clips": 1}])
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ClassicalConfig(**setting)


def test_more_gaussians_than_frames_are_refused():
    with pytest.raises(InputError, match="gmm_components"):
        CLASSIFIERS["gmm"].fit(*corpus(0, 10), ClassicalConfig())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_follows_scikit_learn_from_the_same_start():
    random = np.random.default_rng(0)
    frames = random.normal(size=(6, 5))[random.integers(6, size=3001)] + random.normal(0, 0.5, (3001, 5))
    weights, means, variances = random.dirichlet(np.full(8, 5.0)), frames[:8], random.uniform(0.5, 2, (8, 5))
    start = {"weights_init": weights, "means_init": means, "precisions_init": 1 / variances}
    peer = GaussianMixture(8, covariance_type="diag", max_iter=6, tol=0, reg_covar=0, init_params="random", **start)
    peer.fit(frames)
    mixture = Mixture(*map(torch.from_numpy, (weights, means, variances)))
    for _ in range(6):
        mixture, likelihood = em_pass(mixture, torch.from_numpy(frames).float().split(1000), 1e-6)
    assert likelihood == pytest.approx(peer.lower_bound_, abs=1e-4)
    np.testing.assert_allclose(mixture.weights, peer.weights_, atol=1e-4)
    np.testing.assert_allclose(mixture.means, peer.means_, atol=1e-4)
    np.testing.assert_allclose(mixture.variances, peer.covariances_, atol=1e-4)


def test_one_gaussian_a_class_gives_the_closed_form_over_all_frames():
    random = np.random.default_rng(0)
    clips = [random.normal(50 + index, 1 + index, (30_000, 2)).astype(np.float32) for index in range(6)]
    labels, figures = np.arange(6) < 2, {}
    model = CLASSIFIERS["gmm"].fit(clips, labels, ClassicalConfig(1, 2), log=figures.__setitem__)
    frames = [np.concatenate(members, dtype=float) for members in (clips[:2], clips[2:])]
    bonafide, spoof = (GaussianMixture(covariance_type="diag").fit(members) for members in frames)
    expected = [bonafide.score(clip.astype(float)) - spoof.score(clip.astype(float)) for clip in clips]
    np.testing.assert_allclose(model.score(clips), expected, atol=1e-3)
    assert figures[1]["spoof_log_likelihood"] == pytest.approx(spoof.score(frames[1]), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "summarise"),
    [("svm", lambda clip: np.resize(clip, 50 * 4)), ("svmstats", lambda clip: np.r_[clip.mean(0), clip.std(0)])],
)
def test_svms_match_scikit_learns_rbf_pipeline(name, summarise):
    (train, labels), (test, _) = corpus(0, gap=0.1), corpus(1, 600, gap=0.1)
    peer = make_pipeline(StandardScaler(), SVC(gamma="auto", class_weight="balanced"))
    peer.fit([summarise(clip.astype(float)) for clip in train], labels)
    expected = peer.decision_function([summarise(clip.astype(float)) for clip in test])
    np.testing.assert_allclose(CLASSIFIERS[name].fit(train, labels, SMALL).score(test), expected, atol=3e-3)


def test_a_capped_svm_keeps_the_rare_class_and_says_what_it_used():
    figures = {}
    config = ClassicalConfig(svm_max_clips=12)
    model = CLASSIFIERS["svmstats"].fit(*corpus(0), config, log=figures.__setitem__)
    assert (figures[0]["clips_offered"], figures[0]["clips_used"]) == (120, 12)
    clips, labels = corpus(1)
    assert roc_auc_score(labels, model.score(clips)) > 0.95


def test_boosting_improves_on_its_first_svm():
    points = np.random.default_rng(0).uniform(0, 3, (1000, 1, 2))
    labels = np.floor(points).sum(axis=(1, 2)) % 2 == 0

    def error(rounds):
        model = CLASSIFIERS["adaboost"].fit(points[:500], labels[:500], ClassicalConfig(adaboost_rounds=rounds))
        scores = model.score(points[500:])
        return eer(scores[labels[500:]], scores[~labels[500:]])

    assert error(20) < 0.7 * error(1)


def test_exported_gmm_scores_like_the_classifier(tmp_path):
    model = CLASSIFIERS["gmm"].fit(*corpus(0), SMALL)
    export_gmm(model, tmp_path / "gmm.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "gmm.onnx")
    frames = np.concatenate(corpus(1)[0])
    outliers = np.tile(np.float32([-9000, 20, -20, 3]), (2, 7, 1))
    for features in (frames[None, :1], frames[:900].reshape(3, 300, 4), frames[None, :5000], outliers):
        (scores,) = session.run(["score"], {"features": features})
        np.testing.assert_allclose(scores, model.score(features), rtol=1e-5, atol=1e-3)


def test_cqcc_gmm_detects_real_spoofs(real_data):
    sample = real_data / "asvspoof2019/sample"
    rows = [line.split() for line in (sample / "LA.cm.txt").read_text().splitlines()]
    keys = {sample / "flac" / f"{row[1]}.flac": row[4] for row in rows}
    paths = [path for path in keys if soundfile.info(path).samplerate == 22_050]
    assert len(paths) == 200
    clips = [cqcc(decode(path)) for path in paths]
    labels = np.array([keys[path] == "bonafide" for path in paths])
    scores = CLASSIFIERS["gmm"].fit(clips[::2], labels[::2], ClassicalConfig()).score(clips[1::2])
    assert eer(scores[labels[1::2]], scores[~labels[1::2]]) <= 5
