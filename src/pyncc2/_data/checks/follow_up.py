"""Telling from a column's name that it holds a time of follow-up, or the time to an event."""

import re

_UNITS = "days weeks months years yrs wks mos mths hours tage monate jahre jours mois dias meses"
_TIMES = "time zeit temps tiempo tempo"
# These say "time" only beside a word for the outcome. Alone, "day" is that of a visit.
_OTHER_TIMES = """
duration length len period interval day week month year yr mo mon d m y t tt age dauer durée 时间
"""

# An endpoint is a time by itself. An event is one only beside a word for time.
_ENDPOINTS = """
fu fup followup survival surv os pfs dfs rfs efs dss css dmfs mfs lrfs ffs pfi dfi tte ttp ttf
lenfol stime dtime rtime ftime etime pyears pyrs personyears persontime persondays tstop
überleben überlebens nachbeobachtung nachbeobachtungs survie suivi supervivencia seguimiento
beobachtungs sopravvivenza seguimento sobrevida overleving 生存 随访
"""
_EVENTS = """
event outcome endpoint death dth dead died mortality relapse recurrence recur progression
metastasis censor censored censoring cens free observation observed obs lastcontact alive atrisk
onstudy instudy exit tod décès
"""
_ENDPOINTS_IN_FULL = f"{_ENDPOINTS} total disease event relapse recurrence progression free"
_FILLERS = "overall last of in at to until till the"
# Beside a class such as "status", these add nothing to a time, as in "N_Days" and "studytime".
_BESIDE_A_STATUS = "n no number study"
_STATUSES = "status stat fustat state event death dead died censor censored cens vital delta"
# These mark what is known beforehand, as in "years since relapse" or "predicted survival".
_BEFOREHAND = "since before prior previous history predicted expected planned risk score count"
# These only look like a span of time: a fixed one as in "6 months", "time of day", "free T4", the
# drug 5-FU and the antibody DFS70.
_NO_SPAN = re.compile(r"(?i)\d[\W_]*(day|week|month|year)|time.?of.?day|^free|^5.?fu|dfs.?70")

_PHRASES = re.compile(
    r"\b(follow up|f u\b|last contact|at risk|[io]n study|person (years|time|days))"
)
_GLUED_TIME = re.compile(r"(time|days|months|years|yrs|zeit|时间|^tt(?=\w{3}))(to)?")


def names_follow_up(name: str, class_name: str) -> bool:
    """Tell whether a name says that a number is known only once the outcome is.

    >>> [names_follow_up(name, "status") for name in ("futime", "OS (months)", "PFS", "days")]
    [True, True, True, True]
    >>> [names_follow_up(name, "stroke") for name in ("time_to_stroke", "time_to_ct", "days")]
    [True, False, False]
    """
    words, of_class = _words(name), set(_words(class_name))
    times = _among(words, f"{_TIMES} {_UNITS} {_OTHER_TIMES}")
    if "to" in words:  # where the time starts doesn't matter
        words = words[words.index("to") :]
    if _among(words, _BEFOREHAND) or _NO_SPAN.search(name):
        return False
    subject = set(words) - times - _among(words, _FILLERS)
    if not times:
        return bool(_among(subject, _ENDPOINTS)) and subject == _among(subject, _ENDPOINTS_IN_FULL)
    is_status = bool(_among(of_class - {"outcome"}, f"{_STATUSES} {_ENDPOINTS} {_EVENTS}"))
    if is_status and subject == _among(subject, _BESIDE_A_STATUS):
        return bool(_among(times, f"{_TIMES} {_UNITS} duration t"))
    if not subject:
        return bool(_among(times, _TIMES))
    names_the_class = times != {"age"} and subject == of_class - _among(of_class, _STATUSES)
    return names_the_class or bool(_among(subject, f"{_ENDPOINTS} {_EVENTS}"))


def _among(words: list[str] | set[str], known: str) -> set[str]:
    return set(words).intersection(known.split())


def _words(name: str) -> list[str]:
    """Split a name into words, even one such as ``rfstime`` or ``daysToLastFollowUp``."""
    words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    text = _PHRASES.sub(lambda phrase: phrase[0].replace(" ", ""), " ".join(words))
    split = (w if w in _ENDPOINTS.split() else _GLUED_TIME.sub(r" \1 \2 ", w) for w in text.split())
    return " ".join(split).split()
