"""What a text has said so far, and what each phrase was read to be about."""

from dataclasses import dataclass, field

from finance_crew.evidence.claims import Name, Subject
from finance_crew.evidence.measures import Measure
from finance_crew.evidence.reading.senses import Sense
from finance_crew.language.times import When


@dataclass
class Topic:
    """What has been said so far, for the words that do not say it again."""

    company: Name | None = None
    segment: str | None = None
    measure: Measure | None = None
    when: When = field(default_factory=When)
    narrowed: str | None = None
    #: The company that it was about before this one.
    former: Name | None = None
    #: Why the topic may not be the company as a whole.
    doubt: str | None = None

    @property
    def subject(self) -> Subject:
        return Subject(self.company, self.measure, self.segment, self.when)


@dataclass
class Reading:
    """A phrase with its subject. `base` is the reading that it is compared with."""

    sense: Sense
    subject: Subject
    narrowed: str | None = None
    #: A word that is not understood, here or where its metric was named.
    strange: str | None = None
    #: The words that named its metric.
    term: str = ""
    base: "Reading | None" = None
    #: Whether its subject was one of a list that its value was paired with.
    paired: bool = False
