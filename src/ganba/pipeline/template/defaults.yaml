# The parameters of this workspace. Edit them, then run `dvc repro`.
workspace_version: 2  # `ganba upgrade` changes this.
profile: demo
scenario: LA  # LA: vocoded and converted speech. PA: replay.
seeds: [0]  # Several give a mean and a spread. The first one's system is exported.

# What to train and compare. The first PAD and back end are the system that is attacked and hardened.
# ganba-robust trains robust.network instead.
pads: [lcnn]  # lcnn, resnet34, senet50, widecnn, pulsecnn, or a name under pretrained or own.pads
back_ends: [plda]  # plda, bvector, cosine
attacks: [fgsm, pgd, ganba]
defences: [ganba]  # The paper's white-box GANBA.
adaptive_defences: [ganba-robust]
beside: []  # Any of pads. Each is audited and exported together with the adaptive defence's PAD.
black_box:
  students: []  # Any of the PADs.
  defences: []  # adv-fgsm, adv-pgd, adv-ganba, ganba-black-box
  source: senet50  # The student that those defences train against.
classical:
  features: [cqcc]  # mfcc, lfcc, cqcc
  classifiers: [gmm]  # gmm, svm, svmstats, adaboost
  studies: []  # fusion, gender, silence
  settings:
    gmm_components: 64
    gmm_passes: 10
    svm_penalty: 1.0
    svm_max_clips: 8000
    adaboost_rounds: 20

own:  # Your own models. ganba imports no other code than this.
  pads: {}  # name: module:function
  asv: null  # module:function, or an ONNX file.
  folder: .  # Where those are imported and called.

corpus:
  source: synthetic  # synthetic, librispeech, speakers (a sub-folder each), asvspoof2019, or labelled (that data alone)
  path: data/sources/talkers
  background: data/sources/background  # Other speakers, for the ASV.
labelled:  # Recordings that you know to be bona fide or spoofed.
  paths: []  # Tables, folders with real/ and fake/, or ASVspoof protocols.
  dev_share: 0.2  # Of the speakers or sources whose split is not stated.
  eval_share: 0.2
  split_seed: 0  # While it stays the same, adding a speaker moves no other.
  equalise: true  # Remove shortcuts from the train clips.
gather:  # The size of the synthetic source. `clips` also caps each LibriSpeech speaker's recordings.
  speakers: 24
  clips: 14
  background_speakers: 200
  background_clips: 4
simulation:
  seed: 24  # While it stays the same, adding a speaker moves no other.
  enrolment_clips: 3
  spoofs_per_clip: 2
  methods: [A01, A02, A03, A05, A06, A07, A10]  # Of LA. null means all, which the demo is too short to learn.
neural_spoofs: []  # Names under neural. One is downloaded only when it is listed here.
neural:
  mimi:  # A codec or a vocoder of transformers, which makes copies of the corpus's clips.
    model: kyutai/mimi  # A name on Hugging Face, or a folder.
    revision: 89091b3e466eb6a9d11e537bf26b144f194978f7  # Its commit. null for a folder.
    share: 0.35  # Of the bona fide clips, each of which gives one spoof.
    voices: []
  piper:  # With voices, it is text to speech. The last voice is heard in eval alone.
    model: rhasspy/piper-voices
    revision: 787e2bde51f316fdd6727dbe37b765f37c766413
    share: 0.25
    voices:
      - en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx
      - en/en_US/john/medium/en_US-john-medium.onnx
      - en/en_GB/cori/high/en_GB-cori-high.onnx
# Of the audio that trains the ASV, ganba-robust and pretrained PADs. At 0, telephone audio is refused.
# 0.3 serves it, but the demo's training is too short to hold that band against an attacker.
telephone_share: 0.0

# A frame is 10 ms.
asv:
  network: compact-tdnn  # Or tdnn, the paper's.
  width: 64
  lda_size: 48
  crop_frames: 110
  steps: 700
  batch_size: 40
  learning_rate: 0.004
  margin: 0.15
  bvector_steps: 300
  room_share: 0.0  # Of its training crops.
  cohort: 1500  # The most training speakers that PLDA's scores are normalised against. 0 means none.
pad:
  window_frames: 64
  lcnn_widths: [8, 8, 16, 16, 16, 16, 16]
  steps: 400
  batch_size: 32
  learning_rate: 0.002
pretrained:  # Detectors on a speech encoder. One is downloaded only when it is in pads.
  wav2vec2:
    encoder: facebook/wav2vec2-base-960h  # A name on Hugging Face, or a folder.
    revision: 22aad52d435eb6dbaf354bdad9b0da84ce7d6156  # Its commit. null for a folder.
    layers: 3
    window_frames: 200
    windows: 7000  # How many it is trained on. Their features are held in memory, 37 kB each for this one.
    fine_tuning_steps: 0
    learning_rate: 0.00002  # Of the fine-tuning.

# ε is in units of natural log power.
fgsm:
  epsilon: 1.0
  sweep: [0.1, 5.0]  # More values, tried on the undefended system.
pgd:
  epsilon: 1.0
  sweep: [0.1, 5.0]
  steps: 10
ganba:
  alpha: 10.0
  beta: 0.001
  learning_rate: 0.0003
  crop_frames: 64
  batch_size: 4
  steps: 150
student:
  asv_steps: 400  # Of the attacker's own speaker network.
  warm_up_steps: 200  # Before the generator joins in.
  steps: 100
defence:
  steps: 120
  learning_rate: 0.0005
  epsilon: 1.0  # Of the examples for adv-fgsm and adv-pgd.
  pgd_steps: 3
  train_asv: false  # True lets `ganba` train the ASV too, which invalidates voiceprints.
robust:  # The defence ganba-robust.
  network: pulsecnn  # Or any of our other PADs, or your own if it is the first of pads.
  window_frames: 64
  floor_decibels: 23.0  # Below a window's mean power. null means no floor, but for pulsecnn 30.
  steps: 1200
  batch_size: 32
  learning_rate: 0.003
  attack_steps: 1
  waveform_budget: 0.013  # As a share of the RMS.
  epsilon: 0.3  # Of the gains: 1.3 dB.
  waveform_share: 0.25  # Of a batch's spoofs, for each adversary.
  spectrogram_share: 0.3
  blurred_share: 0.0
  generator_share: 0.1
  generator_life: 300  # Steps before a new generator takes over.
  filter_share: 0.35
  other_spoof_share: 0.05  # Of the spoofs: neural and labelled ones, where there are any.
  mixed_share: 0.12  # Of the spoofs: with genuine speech under them.
  background_share: 0.55  # Of both classes: the background's speech, and spoofs of it. LA alone.
  elsewhere_share: 0.15  # With another room or microphone. LA alone.
  noisy_share: 0.25
  eight_bit_share: 0.1
search:  # On the dev split.
  ganba_trials: 4
  epsilon_trials: 3
  defence_trials: 0  # For the training ε of adv-fgsm and adv-pgd.
  steps: 48  # Of training, in each trial.
  pgd_steps: 5
  spoofs: 24
evaluation:
  spoofs: 64  # How many eval spoofs each attack perturbs. null means all.
audit:
  full: false  # True runs the full audit in the pipeline, which wants a GPU.
  surrogate_steps: 150
  quick:
    spoofs: 16
    pgd_steps: 10
    restarts: 1
    generators: 1
    generator_steps: 100
    filter_steps: 300
    queries: 20
    epsilons: [1.0]  # Besides the reference, 0.1.
    waveform_budgets: [0.001]  # Besides the reference, 0.01.
export:
  most_misses: 20.0  # Percent of bona fide dev clips. Within it, the fewest worst-case false accepts wins.
gate:  # For `ganba promote`. Rates are the tandem's, in percent, on dev at the deployed thresholds.
  parity: 0.001  # The largest difference between ONNX and torch.
  most_misses: 10.0  # Of target trials, with those that the bundle refuses.
  most_false_accepts: 15.0  # Of spoofs of known methods, each under the full audit's worst attack.
  most_unknown_accepts: 15.0  # Of spoofs of methods that train lacks, unattacked.
  tolerance: 1.0  # Points by which any rate may be worse than production's.
report:
  bonafide_audio: false  # True lets the page play an attack that holds your speakers' genuine speech.

launcher: ""  # For several GPUs: torchrun --nproc-per-node gpu --no-python
checkpoint_seconds: 30
