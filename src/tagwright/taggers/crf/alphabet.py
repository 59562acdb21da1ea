"""Each character's lower case and class.

Every model keeps a copy, because Python's own tables change with the version of Unicode.
"""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

# Characters past the table are rare ideographs; they share its last entry.
ALPHABET_SIZE = 0x20001
# A class is the byte that stands for the character in a word's shape. Marks do not show there.
MARK = 0
UPPER, DIGIT = map(ord, "Xd")
_CLASS_OF = {"Lu": "X", "Lt": "X", "Ll": "x", "Lo": "a", "Lm": "a", "Nd": "d", "Nl": "d", "No": "d"}
_CLASS_OF |= {"Mn": "\0", "Mc": "\0", "Me": "\0", "Cf": "\0", "Sc": "$", "Pd": "-", "Pi": '"', "Pf": '"'}
_CLASS_OF |= {"Ps": "(", "Pe": ")", "Po": "¡", "Pc": "_", "Sm": "±", "Zs": " "}
_OTHER_SYMBOL = "¤"
# Typographic marks count as the plain ones that most training text has.
_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"'}


@cache
def current_alphabet() -> NDArray[np.int32]:
    """Per code point: the distance to its lower case, times 256, plus its class."""
    characters = np.arange(ALPHABET_SIZE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    classes = "".join(
        [_CLASS_OF.get(category, _OTHER_SYMBOL) for category in map(unicodedata.category, characters)]
    )
    table = np.frombuffer(classes.encode("latin-1"), np.uint8).astype(np.int32)
    for code in range(33, 127):
        if not chr(code).isalnum():
            table[code] = code
    for code in np.flatnonzero(table == UPPER).tolist():
        table[code] += (ord(chr(code).lower()[0]) - code) << 8
    for typographic, plain in _PLAIN.items():
        table[ord(typographic)] = ((ord(plain) - ord(typographic)) << 8) + ord(plain)
    return table
