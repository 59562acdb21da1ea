"""The patterns of the `dates` tagger. A space in one is optional wherever a tokeniser may have put it."""

from tagwright.taggers.patterns.matching import Pattern

_PLAIN_MONTHS = "January|February|July|September|October|November|December"
_OTHER_MONTHS = "March|April|May|June|August"
_SHORT_MONTHS = "Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
_MONTH = (
    rf"(?:(?i:{_PLAIN_MONTHS}|April|June)|{_OTHER_MONTHS}|{_OTHER_MONTHS.upper()}"
    rf"|(?:{_SHORT_MONTHS}|{_SHORT_MONTHS.upper()})(?:\.)?)"
)
# Inside a date, the stop of a short month may stand apart. At the end of one it would be the sentence's.
_INNER_MONTH = rf"(?:{_MONTH}|(?:{_SHORT_MONTHS}) \.)"
_FULL_WEEKDAY = "(?i:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)"
_WEEKDAY = rf"(?:(?:{_FULL_WEEKDAY}|(?:Mon|Tues?|Wed|Thur?s?|Fri|Sat|Sun)\.?)(?: ?,)? )?"
_FIRST_NINE = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_ORDINAL = (
    rf"(?i:(?:(?:twenty|thirty) ?-? ?)?(?:{_FIRST_NINE})|tenth|eleventh|twelfth|twentieth|thirtieth"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teenth|[0-9]{1,2} ?(?:st|nd|rd|th))"
)
_DASH = " ?[-–—] ?"
_TO = rf"(?:{_DASH}| ?/ ?)"
_SLASH = " ?[/-] ?"
_DAY_NUMBER = "(?:3[01]|[12][0-9]|0?[1-9])"
_MONTH_NUMBER = "(?:1[0-2]|0?[1-9])"
_DAY = rf"{_DAY_NUMBER}(?: ?(?:st|nd|rd|th))?"
_DAYS = rf"{_DAY}(?:{_DASH}{_DAY})?"
_YEAR = "(?:1[0-9]{3}|20[0-9]{2})"
_YEAR_END = rf"(?:{_TO}(?:{_YEAR}|[0-9]{{1,2}}))?"

_AD = r"(?:AD|AH|A ?\. ?[DH] ?\.|A\.[DH]|a\.d\.)"
_ERA = (
    rf"(?:BCE?|CE|BP|AUC|bce?|(?i:(?:B ?\. ?C ?\. ?E|B ?\. ?C|C ?\. ?E|A\.U\.C) ?\.|B\.C\.E|B\.C|C\.E)|{_AD})"
)
_ABOUT = r"(?:(?:ca?|fl) ?\. ?|circa )?"
_ERA_NUMBER = "(?:[0-9]{1,3},[0-9]{3}|[0-9]{1,5}s?)"
_ERA_NUMBERS = rf"{_ERA_NUMBER}(?:{_TO}{_ERA_NUMBER}){{0,3}}"
_ERA_YEAR = rf"{_ABOUT}(?:{_ERA_NUMBERS} ?{_ERA}|(?:{_AD}|CE|BCE?) ?{_ERA_NUMBERS})"
_OF_YEAR = rf"(?:(?: ?,| of)? (?:{_ERA_YEAR}|{_YEAR}|['’][0-9]{{2}}))"
_PART = r"(?i:the )?(?i:(?:early|mid|late)(?: ?- ?| ))?"
_TIME = r"(?:T[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?)?"

_REFERENCES = (
    r"pp?|pages?|pg|ll?|lines?|vv?|verses?|nos?|nr|number|cols?|fols?|fr|fig|vol|ch|section|room|suite"
)
_REFERENCES += "|ext|box|route|flight|model|table|item"
_QUANTITIES = "%|percent|people|men|women|soldiers|troops|words|pages|pp|years|days|hours|times|miles|feet|ft"
_QUANTITIES += "|metres|meters|k?m|k?g|tons|tonnes|pounds|lbs|dollars|euros|copies|units|points|[ap]m|hrs"
_STREET = r"(?:[A-Z][A-Za-z]*\.? ){1,2}(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Drive|Lane)"


def _date(description: str, expression: str, before: str = "", after: str = "") -> Pattern:
    return Pattern(expression, "DATE", description, before, after)


def _after(words: str) -> str:
    """A word of time before the date: one of the usual ones, or of these."""
    return rf"(?i-u:\b(?:in|since|until|till|during|{words})) "


PATTERNS = (
    _date("a year with its era", rf"{_ERA_YEAR}(?:{_DASH}{_ERA_YEAR})?"),
    _date(
        "a century or millennium",
        rf"{_PART}{_ORDINAL}(?:(?:{_TO}| and | to | or ){_PART}{_ORDINAL})?(?: ?- ?| )"
        rf"(?:(?i:century|centuries|millennium|millennia)(?: {_ERA})?|c(?:ent)? ?\. {_ERA})",
    ),
    _date(
        "a day and month",
        rf"{_WEEKDAY}(?:(?i:the )?(?:{_DAYS}(?: of)?|{_ORDINAL}(?: day)? of) "
        rf"(?:{_INNER_MONTH}{_OF_YEAR}|{_MONTH})"
        rf"|{_INNER_MONTH} (?:the {_ORDINAL}|{_DAYS}){_OF_YEAR}?)",
    ),
    _date("a month and year", rf"{_INNER_MONTH}{_OF_YEAR}"),
    _date(
        "a date in figures",
        rf"{_WEEKDAY}(?:[0-9]{{4}}{_SLASH}{_MONTH_NUMBER}{_SLASH}{_DAY_NUMBER}{_TIME}"
        rf"|(?:{_MONTH_NUMBER}{_SLASH}{_DAY_NUMBER}|{_DAY_NUMBER}{_SLASH}(?:{_MONTH_NUMBER}|{_MONTH}))"
        rf"{_SLASH}(?:{_YEAR}|[0-9]{{2}})|{_DAY_NUMBER}\.{_MONTH_NUMBER}\.{_YEAR})",
    ),
    _date("a decade", rf"{_PART}(?:(?:1[0-9]|20)[0-9]0(?: ?['’])?s|['’][0-9]0s)"),
    _date("a day of the week", _FULL_WEEKDAY),
    _date("a month", _PLAIN_MONTHS),
    _date("a month after a word of time", _OTHER_MONTHS, _after("last|next|early|late|mid")),
    _date("a modern year", rf"{_ABOUT}(?:1[5-9][0-9]{{2}}|20[0-9]{{2}}){_YEAR_END}"),
    _date(
        "a year after a word of time",
        rf"{_YEAR}{_YEAR_END}",
        _after(r"before|after|year|circa|ca?\."),
    ),
    _date(
        "an early year after a word of time",
        rf"[1-9][0-9]{{2}}(?:{_TO}[0-9]{{1,3}})?",
        _after(r"year|cos ?\."),
        r" ?[,.;:)](?: |$)|$",
    ),
    Pattern(
        rf"(?i:{_REFERENCES})(?: ?\.)? ?[0-9]+(?:{_DASH}[0-9]+)?(?: ?, [0-9]+{_DASH}[0-9]+)*",
        None,
        "a page or other reference is not a date",
    ),
    Pattern(
        rf"(?:[A-Z]*[$£€#§] ?|(?:[Oo]ne|1) in |[0-9]{{3}} ?- ?)[0-9]+|[0-9]+ ?(?:{_QUANTITIES}|{_STREET})",
        None,
        "an amount or an address is not a date",
    ),
)
