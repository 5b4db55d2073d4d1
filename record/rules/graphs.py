"""Walks over a directed graph. None recurses, so a chain can be as long as the record."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

Edges = Callable[[str], Sequence[str]]


def components(nodes: Iterable[str], edges: Edges) -> Iterator[list[str]]:
    """The strongly connected components, each after all that it points to (Tarjan)."""
    done = 1 << 62
    low: dict[str, int] = {}
    stack: list[str] = []
    for start in nodes:
        if start in low:
            continue
        low[start] = len(low)
        if not (first := edges(start)):
            low[start] = done
            yield [start]
            continue
        path = [(start, low[start], len(stack), iter(first))]
        stack.append(start)
        while path:
            node, index, depth, targets = path[-1]
            for target in targets:
                if target not in low:
                    low[target] = len(low)
                    path.append((target, low[target], len(stack), iter(edges(target))))
                    stack.append(target)
                    break
                low[node] = min(low[node], low[target])
            else:
                path.pop()
                if low[node] == index:
                    component = stack[depth:]
                    del stack[depth:]
                    low.update(dict.fromkeys(component, done))
                    yield component
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])


def reach(starts: Iterable[str], edges: Edges) -> list[str]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for target in edges(node):
            if target not in seen:
                seen.add(target)
                found.append(target)
    return found


def shortest_path(start: str, goal: str, edges: Edges) -> list[str]:
    """A path of at least one step, or [] if there is none. From a node to itself: a cycle."""
    before: dict[str, str] = {}
    queue = deque([start])
    while queue and goal not in before:
        node = queue.popleft()
        for target in edges(node):
            if target not in before:
                before[target] = node
                queue.append(target)
    if goal not in before:
        return []
    path = [goal, before[goal]]
    while path[-1] != start:
        path.append(before[path[-1]])
    return path[::-1]
