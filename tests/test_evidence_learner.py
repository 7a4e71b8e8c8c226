"""The evidence classifier through the command line, the library and scikit-learn."""

from sklearn.utils.estimator_checks import check_estimator

from pyncc2.sklearn import EvidenceClassifier


def test_the_estimator_keeps_scikit_learns_contract():
    assert sum(check["status"] == "passed" for check in check_estimator(EvidenceClassifier())) > 40


def test_a_run_says_that_training_gaps_are_taken_as_mar(cli):
    said = "takes the gaps of the training rows as MAR"
    assert said in cli("cv labor-nonmar labor.arff --classifier evidence --runs 1 --folds 2").err
    assert said not in cli("cv labor labor.arff --classifier evidence --runs 1 --folds 2").err
