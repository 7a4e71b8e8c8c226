"""The works that a methods paragraph cites. Each classifier names its own."""

from typing import NamedTuple


class Work(NamedTuple):
    """A work as the text names it, and as the list of references has it."""

    cited: str
    full: str


NCC2 = Work(
    "Corani and Zaffalon 2008",
    "Corani G, Zaffalon M (2008). Learning reliable classifiers from small or incomplete data "
    "sets: the naive credal classifier 2. Journal of Machine Learning Research 9, 581-621.",
)
DISCRETIZER = Work(
    "Fayyad and Irani 1993",
    "Fayyad UM, Irani KB (1993). Multi-interval discretization of continuous-valued attributes "
    "for classification learning. Proceedings of IJCAI-93, 1022-1027.",
)
UTILITY = Work(
    "Zaffalon, Corani and Mauá 2012",
    "Zaffalon M, Corani G, Mauá D (2012). Evaluating credal classifiers by utility-discounted "
    "predictive accuracy. International Journal of Approximate Reasoning 53(8), 1282-1301.",
)
NUMERICAL = Work(
    "Bounhas et al. 2013",
    "Bounhas M, Mellouli K, Prade H, Serrurier M (2013). Possibilistic classifiers for numerical "
    "data. Soft Computing 17(5), 733-751.",
)
FOREST = Work("Breiman 2001", "Breiman L (2001). Random forests. Machine Learning 45(1), 5-32.")
SCIKIT_LEARN = Work(
    "Pedregosa et al. 2011",
    "Pedregosa F et al. (2011). Scikit-learn: machine learning in Python. Journal of Machine "
    "Learning Research 12, 2825-2830.",
)
NET_BENEFIT = Work(
    "Vickers and Elkin 2006",
    "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating "
    "prediction models. Medical Decision Making 26(6), 565-574.",
)
WILSON = Work(
    "Wilson 1927",
    "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22(158), 209-212.",
)
DELONG = Work(
    "DeLong et al. 1988",
    "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "44(3), 837-845.",
)
GAMMA = Work(
    "Fay and Feuer 1997",
    "Fay MP, Feuer EJ (1997). Confidence intervals for directly standardized rates: a method "
    "based on the gamma distribution. Statistics in Medicine 16(7), 791-801.",
)
NARROW_INTERVALS = Work(
    "Bates et al. 2024",
    "Bates S, Hastie T, Tibshirani R (2024). Cross-validation: what does it estimate and how well "
    "does it do it? Journal of the American Statistical Association 119(546), 1434-1445.",
)
RANDOM_EFFECTS = Work(
    "DerSimonian and Laird 1986",
    "DerSimonian R, Laird N (1986). Meta-analysis in clinical trials. Controlled Clinical Trials "
    "7(3), 177-188.",
)
HARTUNG_KNAPP = Work(
    "Hartung and Knapp 2001",
    "Hartung J, Knapp G (2001). On tests of the overall treatment effect in meta-analysis with "
    "normally distributed responses. Statistics in Medicine 20(12), 1771-1782.",
)

_WORKS = (
    *(NCC2, DISCRETIZER, UTILITY, NUMERICAL, FOREST, SCIKIT_LEARN),
    *(NET_BENEFIT, WILSON, DELONG, GAMMA, NARROW_INTERVALS, RANDOM_EFFECTS, HARTUNG_KNAPP),
)


def cited_in(text: str) -> list[str]:
    """Return the references of the works that a text names, by author."""
    return sorted(work.full for work in _WORKS if work.cited in text)
