"""The left-to-right pass, for rules that look at the tags already given."""

from tagwright.arrays import Ints
from tagwright.taggers.compiling import lean_kernel
from tagwright.taggers.rules.contexts import EDGE, FIRST_VALUE, UNSEEN


@lean_kernel
def follow(
    best: Ints, bounds: Ints, partial_keys: Ints, plan: Ints, keys: Ints, ranks: Ints, label_of_rank: Ints
) -> None:
    """Lower each token's `best` rank to that of any rule that matches given the two tags before it.

    partial_keys: for each token, a key per template, in which both tags are as yet `UNSEEN`.
    plan: for each template, its first and last feature, its lowest rank, and what a unit of the previous
        tag, and of the one before that, adds to a key.
    """
    for sentence in range(len(bounds) - 1):
        previous = earlier = EDGE - UNSEEN
        for token in range(bounds[sentence], bounds[sentence + 1]):
            for template in range(len(plan)):
                if plan[template, 2] >= best[token]:
                    continue
                key = (
                    partial_keys[template, token] + previous * plan[template, 3] + earlier * plan[template, 4]
                )
                low, size = plan[template, 0], plan[template, 1] - plan[template, 0] + 1
                while size > 1:
                    half = size >> 1
                    low += half if keys[low + half] <= key else 0
                    size -= half
                if keys[low] == key:
                    best[token] = min(best[token], ranks[low])
            previous, earlier = FIRST_VALUE - UNSEEN + label_of_rank[best[token]], previous
