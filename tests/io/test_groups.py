from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from io_helpers import content, expected, refusal, saved

from kempe import Graph
from kempe.io import from_groups, read_graph, read_groups


@pytest.mark.parametrize("seed", range(5))
def test_edges_and_counts_match_sets(tmp_path, seed):
    random = np.random.default_rng(seed)
    pairs = random.integers(25, size=(90, 2)).tolist()
    held = {member: {g for g, m in pairs if m == member} for _, member in pairs}
    edges = [(u, v) for u, v in combinations(held, 2) if held[u] & held[v]]
    frame = pd.DataFrame(pairs, columns=["student", "exam"])
    frame.to_csv(tmp_path / "a.csv")
    frame[["exam", "student"]].to_csv(tmp_path / "b.csv", index=False)
    by_group = {group: [m for g, m in pairs if g == group] for group, _ in pairs}
    base = Graph(sorted(held), random.permutation(len(held))[:16].reshape(-1, 2))
    for given in (pairs, np.array(pairs), frame, by_group, tmp_path / "a.csv", tmp_path / "b.csv"):
        for graph, more in ((from_groups(given), []), (from_groups(given, base), content(base)[1])):
            assert content(graph) == expected([*edges, *more], held)
            sets = [held[label] for label in graph.nodes]
            assert graph.shared.tolist() == [len(sets[u] & sets[v]) for u, v in graph.edges]
            assert graph.group_counts.tolist() == list(map(len, sets))


def test_groups_add_up():
    graph = from_groups({1: ["a", "b"]}, from_groups({1: ["a", "b", "c"]}))
    assert (graph.shared.tolist(), graph.group_counts.tolist()) == ([2, 1, 1], [2, 2, 1])
    assert from_groups([]).n == 0


@pytest.mark.parametrize(
    "text",
    [
        "s1,Art\ns1,Law\ns2,Law\ns3,Logic\n",
        "s1,Law,Art\ns2,Law\ns3,Logic\n",
        "student,exam 1,exam 2\ns1,Art,Law\ns2,,Law\ns3,Logic,\n",
        "student,exams\n1,Art,Law\n2,Law\n3,Logic\n",
        "Nummer;Fach\ns1;Art\ns1;Law\ns2;Law\ns3;Logic\n",
        "year,course,student\n1,Art,Ann\n1,Law,Ann\n2,Logic,Bo\n",
        "student,exam,sits\nAnn,Art,yes\nAnn,Law,yes\nBo,Logic,yes\n",
    ],
)
def test_tables_of_memberships(tmp_path, text):
    graph = read_groups(saved(tmp_path, "g.csv", text))
    assert content(graph) == expected([("Art", "Law")], ["Logic"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann,Art\nBo,Law\nBo,Logic\n", "--header or --no-header"),
        ("Xi,Plot 3\nYu,Plot 2\nYu,Plot 1\n", "--header or --no-header"),
        ("Art,Law,Logic\nLaw,Art\n", "--format toronto"),
        ("s1,Art,2024\ns2,Law,2024\n", "several members or not"),
        ("ID,Major,Room\n1,Art,a\n1,Law,b\n", "column 3 'Room' is not used"),
        ("student,exams\ns1,Art / Law\ns2,Law / Logic\n", "no group has two members"),
        ("student,exam\ns1,1\ns1,2\ns2,2\nTotal,3\n", "line 5: 'Total,3' is unlike"),
        ('student,exams\nAnn,"Art, Law"\nBo,Law\n', "'Art, Law' is made of other labels"),
        ("student,exam\nAnn,NA\nBo,NA\n", "line 2: 'NA'"),
        ("student,exam\nAnn,Art\nANN,Law\n", "--merge-spellings"),
        ("student,exam,sits\nAnn,Art,yes\nAnn,Law,no\n", "--drop-zeros"),
        ("student,exam\n", "header"),
        ("student,exam\ns1,Art\n〃,Law\n", "line 3: '〃' is a ditto mark"),
        ("student,exam\ns1,Art;Law\ns1,Logic\ns2,Art;Music\n", "'Art;Law' is made of other"),
        ("student,exam\ns1,Art\n,Law\ns2,Law\ns2,Art\n", "line 3: the group is missing"),
        ("student,exam 1,exam 2\ns1,x,x\ns2,,x\n", "as a tick would"),
    ],
)
def test_doubtful_tables(tmp_path, text, message):
    assert message in refusal(read_groups, saved(tmp_path, "g.csv", text))


def test_bad_groups():
    assert "no vertex" in refusal(from_groups, [(1, "z")], [("a", "b")])
    assert "missing" in refusal(from_groups, [(None, "z")])
    assert "lists of members" in refusal(from_groups, {"Ann": "Art"})
    assert "the limit is" in refusal(from_groups, {1: range(10**5)})


def test_a_table_with_no_members_is_an_error(tmp_path):
    (path := tmp_path / "groups.csv").write_text("student,exam\ns1,\ns2,\n")
    assert "no members" in refusal(read_groups, path)


def test_toronto_files_need_no_flag(tmp_path):
    path = saved(tmp_path, "term.stu", "0003 0001 \n0002\n0001 0003 0002\n")
    graph = read_graph(path, edge_values="shared")
    assert (graph.nodes, graph.group_counts.tolist()) == (["0001", "0002", "0003"], [2, 2, 2])
    assert graph.shared.tolist() == graph.edge_values.values == [1, 2, 1]
    assert content(read_groups(path)) == content(graph)


def test_chosen_columns_leave_the_others_unread(tmp_path):
    path = saved(tmp_path, "g.csv", "ID,Team,Paid\n1,red,y\n2,red,-\n3,blue,#REF!\n")
    assert content(read_groups(path, columns="Team,ID")) == expected([(1, 2)], [3])


def test_groups_that_do_not_overlap_are_blocks(tmp_path):
    path = saved(tmp_path, "blocks.csv", "block,plot\nI,0\nI,1\nII,3\nII,2\n")
    assert read_groups(path, Graph(5)).attributes["block"] == {0: "I", 1: "I", 2: "II", 3: "II"}
    assert "block" not in from_groups({"I": [0, 1], "II": [1, 2]}, Graph(3)).attributes
