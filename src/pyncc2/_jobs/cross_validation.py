"""Cross-validation of all a run's classifiers, on the same folds."""

from pyncc2._evaluation.tally import Tally
from pyncc2._jobs.answers import Panel
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import learners_of
from pyncc2._learners.training import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.table import Table


def cross_validate(table: Table, settings: Settings, progress: Progress | None = None) -> Outcome:
    """Run seeded, stratified cross-validation."""
    panel = Panel(learners_of(settings), len(table.schema.classes))
    experiments = Experiments(table, settings)

    def work(stack: Stack) -> Tally:
        answers = {learner.name: learner.held_out(stack) for learner in panel.learners}
        tally = panel.scored(answers, stack.truth, stack.splits.scored.experiment)
        tally.merge(panel.observed(answers))
        return tally

    for tally in experiments.over_folds(work, progress):
        panel.tally.merge(tally)
    return panel.outcome(experiments.run("cv"), experiments.notices, table)
