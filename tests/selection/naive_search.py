"""The searches of docs/reference/radius.md as plain loops over the oracle. It shares no code with nbfast."""

import math
from functools import cache
from itertools import combinations
from typing import NamedTuple

import oracle

TIE = 1e-12


class Visit(NamedTuple):
    subset: tuple
    score: float
    moves: tuple = ()  # of (action, columns, score, {column: candidate score})


class Result(NamedTuple):
    visit: Visit
    stop_reason: str
    all_moves: list  # also those that led nowhere


def oracle_scores(X, y, **options):
    return cache(lambda subset: oracle.score(X, y, list(subset), **options))


def search(
    score,
    usable,
    *,
    stop="no_gain",
    tol=0.0,
    n_features_to_select=None,
    max_features=None,
    direction="forward",
    floating=False,
    patience=0,
    prune=False,
    fixed_features=(),
    feature_groups=(),
    seeks_reduct=False,
):
    size, cap, forward = n_features_to_select, max_features or math.inf, direction == "forward"
    match_full = stop == "match_full" and size is None
    full = score(tuple(usable))

    units = [tuple(group) for group in feature_groups if set(group) & {*usable, *fixed_features}]
    units += [(j,) for j in usable if not any(j in group for group in feature_groups)]
    fixed = list(fixed_features)
    for named in fixed_features:
        fixed += [j for unit in units if named in unit for j in unit if j not in fixed]
    units = sorted((unit for unit in units if unit[0] not in fixed), key=min)

    def outside(subset):
        return [unit for unit in units if unit[0] not in subset]

    def inside(subset):
        return [unit for unit in units if unit[0] in subset]

    def moved(subset, unit):
        return tuple(j for j in subset if j not in unit) if unit[0] in subset else subset + unit

    def best_move(visit, choices):
        scores = {unit: score(moved(visit.subset, unit)) for unit in choices if moved(visit.subset, unit)}
        if not scores:
            return None
        unit = next(unit for unit in scores if scores[unit] >= max(scores.values()) - TIE)
        action = "remove" if unit[0] in visit.subset else "add"
        move = action, unit, scores[unit], {j: scores[other] for other in scores for j in other}
        subset = moved(visit.subset, unit)
        return Visit(subset if forward else tuple(sorted(subset)), scores[unit], (*visit.moves, move))

    def can_end_well(subset):
        """Whether going on in the same direction can end at a size that is allowed."""
        rest, sign = (outside(subset), 1) if forward else (inside(subset), -1)
        ends = {
            len(subset) + sign * sum(map(len, more))
            for count in range(len(rest) + 1)
            for more in combinations(rest, count)
        }
        return size in ends if size else any(0 < end <= cap for end in ends)

    def better(new, old):
        if size or (forward and match_full) or len(old.subset) > cap:
            return True
        if forward and seeks_reduct and old.score < full - tol - TIE:
            return True
        if forward:
            return new.score > old.score + (tol if len(new.subset) > len(old.subset) else 0) + TIE
        if len(new.subset) >= len(old.subset):
            return len(new.subset) <= cap and new.score > old.score + TIE
        goal = full if match_full else max(visit.score for visit in seen if len(visit.subset) <= cap)
        return new.score >= goal - tol - TIE

    start = tuple(fixed) if forward else tuple(sorted(fixed + [j for unit in units for j in unit]))
    seen = [Visit(start, score(start) if start else -math.inf)]
    result, misses = seen[0], 0
    while True:
        here = seen[-1]
        if len(here.subset) == size:
            rivals = [visit for visit in seen if len(visit.subset) == size]
            result = next(v for v in rivals if v.score >= max(r.score for r in rivals) - TIE)
            reason = "n_features"
            break
        if forward and match_full and here.score >= full - tol - TIE:
            reason = "matched_full"
            break
        choices = outside(here.subset) if forward else inside(here.subset)
        new = best_move(here, [unit for unit in choices if can_end_well(moved(here.subset, unit))])
        if new is None:
            reason = "max_features" if forward and choices else "exhausted"
            break
        if better(new, result):
            result, misses = new, 0
        elif (misses := misses + 1) > patience:
            reason = "matched_full" if match_full else "no_gain"
            if not forward and result.score < full - tol - TIE:
                reason = "max_features"
            break
        seen.append(new)
        while floating:
            here = seen[-1]
            choices = inside(here.subset) if forward else outside(here.subset)
            back = best_move(here, [unit for unit in choices if unit != new.moves[-1][1]])
            if back is None:
                break
            rivals = [here, *(visit for visit in seen if len(visit.subset) == len(back.subset))]
            if any(back.score <= rival.score + TIE for rival in rivals):
                break
            if better(back, result):
                result, misses = back, 0
            seen.append(back)

    goal = full if match_full else min(result.score, full if seeks_reduct else math.inf)
    while prune and (new := best_move(result, inside(result.subset))) and new.score >= goal - tol - TIE:
        result = new
        seen.append(new)
    return Result(result, reason, [visit.moves[-1] for visit in seen[1:]])
