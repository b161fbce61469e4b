"""The classical classifiers by name."""

from ganba.classical.gmm import GmmClassifier
from ganba.classical.interface import Classifier
from ganba.classical.svm import BoostedSvm, FirstFramesSvm, StatisticsSvm

CLASSIFIERS: dict[str, type[Classifier]] = {
    "gmm": GmmClassifier,
    "svm": FirstFramesSvm,
    "svmstats": StatisticsSvm,
    "adaboost": BoostedSvm,
}
