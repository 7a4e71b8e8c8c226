"""A model's description in a codebook's words, for the report. JSON has the description itself."""

from pyncc2._commands.describe.description import ModelDescription
from pyncc2._commands.describe.points import NamedAxis, PointsTerm, Scorecard, regression_of
from pyncc2._reports.display import Display


def as_shown(found: ModelDescription) -> ModelDescription:
    """Put labels for names and meanings for codes. The run and the cohorts keep their own."""
    display = Display(found.run.schema)
    cards = {name: _card(card, display) for name, card in found.cards.items()}
    return found._replace(
        classes=display.classes,
        features=[
            feature._replace(
                name=display.heading(feature.name),
                values=[display.label(feature.name, value) for value in feature.values],
            )
            for feature in found.features
        ],
        unused={display.name(name): why for name, why in found.unused.items()},
        gaps=[test._replace(name=display.name(test.name)) for test in found.gaps],
        cards=cards,
        regressions={
            name: regression_of(cards[name], found.positive) for name in found.regressions
        },
        cut_by_group=list(map(display.name, found.cut_by_group)),
    )


def _card(card: Scorecard, display: Display) -> Scorecard:
    def axis(own: NamedAxis) -> NamedAxis:
        return own._replace(
            name=display.name(own.name),
            heading=display.heading(own.name),
            values=[display.label(own.name, value) for value in own.values],
            unit=display.unit(own.name),
        )

    def term(own: PointsTerm) -> PointsTerm:
        return own._replace(axes=tuple(map(axis, own.axes)))

    return card._replace(
        features={display.name(name): points for name, points in card.features.items()},
        curves=list(map(term, card.curves)),
        joint=list(map(term, card.joint)),
    )
