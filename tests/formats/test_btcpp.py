import pytest
from support import shared

import gumption as gp
from gumption.world.checking import check_file

RESULTS = {"S": gp.SUCCESS, "F": gp.FAILURE, "R": gp.RUNNING, "K": gp.SKIPPED}


def document(body, rest="", version=4):
    head = f' BTCPP_format="{version}"' if version else ""
    main = f'<BehaviorTree ID="Main">\n{body}\n</BehaviorTree>'
    return f'<root{head} main_tree_to_execute="Main">\n{main}\n{rest}</root>'


def tree(name, body):
    return f'<BehaviorTree ID="{name}">{body}</BehaviorTree>'


@pytest.fixture
def save(tmp_path):
    def save(text, name="bot.xml"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return save


class Stage:
    """Each leaf gives its letters in turn and then repeats the last. The log has a halt as `~Key`."""

    def __init__(self, path, fields=None, **scripts):
        self.world, self.log, self.ports = gp.World(tick_rate=10), [], {}
        kind = self.world.load(path, fields=fields)
        for need in check_file(path).needs:
            self.stand_in(need.key, list(scripts.get(need.key, "S")))
        self.bot = self.world.spawn(kind)

    def stand_in(self, key, letters):
        @self.world.action(key)
        def leaf(me, **ports):
            self.log.append(key)
            self.ports.setdefault(key, []).append(ports)
            return RESULTS[letters.pop(0) if len(letters) > 1 else letters[0]]

        leaf.on_halt(lambda me, **_: self.log.append(f"~{key}"))

    def run(self, ticks):
        lines = []
        for _ in range(ticks):
            self.log.clear()
            self.world.step()
            lines.append(" ".join(self.log))
        return "|".join(lines)


def observed(body):
    """The leaves S, F and K show how the node ended."""
    ended = '<IfThenElse><ScriptCondition code="ended"/><F/><K/></IfThenElse>'
    inner = f'<Fallback _onFailure="ended:=true">{body}</Fallback>'
    shown = f"<IfThenElse><Fallback>{inner}<AlwaysFailure/></Fallback><S/>{ended}</IfThenElse>"
    return f'<Sequence><Script code="ended:=false"/>{shown}</Sequence>'


def case(body, trace, version=4, **scripts):
    return pytest.param(body, trace, version, scripts, id=f"{body[:45]}-{trace}")


def switch(value, first, second):
    cases = f'<Switch2 variable="{{v}}" case_1="{first}" case_2="{second}"><A/><B/><C/></Switch2>'
    return f'<Sequence><Script code="v:={value}"/>{cases}</Sequence>'


NODES = [
    case('<Repeat num_cycles="3"><A/></Repeat>', "A|A|A S"),
    case('<Repeat num_cycles="2"><A/></Repeat>', "A|A A|A S", A="RSRS"),
    case("<Parallel><A/><B/></Parallel>", "A B S", A="K", B="K"),
    case('<Parallel success_count="1"><A/><B/></Parallel>', "A B K", A="K", B="K"),
    case('<Parallel success_count="2"><A/><B/></Parallel>', "A B|A|A S", A="KKS"),
    case('<Parallel success_count="1"><A/><B/><C/></Parallel>', "A B ~A S", A="R"),
    case("<ReactiveFallback><A/><B/></ReactiveFallback>", "A B|A ~B", A="FR", B="R"),
    case('<LoopInt queue="1;2" value="{n}"><A/></LoopInt>', "A|A|S"),
    case('<LoopString queue="a" value="{n}" if_empty="FAILURE"><A/></LoopString>', "A|F"),
    case('<LoopBool queue="true;0" value="{n}"><A _while="n"/></LoopBool>', "A||S"),
    case('<LoopDouble queue="0.5;2" value="{n}"><A _failureIf="n>1"/></LoopDouble>', "A|F"),
    case('<Sequence><A/><Action ID="B"/></Sequence>', "A B|B F", B="RF"),
    case('<Control ID="Fallback"><A/><B/></Control>', "A B|B S", A="F", B="RS"),
    case("<AsyncSequence><A/><B/></AsyncSequence>", "A|B S"),
    case("<AsyncFallback><A/><B/></AsyncFallback>", "A|B S", A="F"),
    case("<SequenceWithMemory><A/><B/></SequenceWithMemory>", "A|B F|B S|A", B="FS"),
    case('<ReactiveSequence><Condition ID="A"/><B/></ReactiveSequence>', "A B|A ~B F", A="SF", B="R"),
    case('<ParallelAll max_failures="2"><A/><B/></ParallelAll>', "A B|B S", A="F", B="RS"),
    case("<IfThenElse><A/><B/><C/></IfThenElse>", "A C|C S", A="FS", C="RS"),
    case("<WhileDoElse><A/><B/><C/></WhileDoElse>", "A B|A ~B C S", A="SF", B="R"),
    case(switch(2, 1, "2.0"), "B S"),
    case(switch("'1'", 1, "x"), "A S"),
    case(switch("'z'", "x", "y"), "C S"),
    case(switch(2, "x", 2), "B S"),
    case(switch(0, "", 0), "B S"),
    case(switch(2, 1, 2).replace('case_1="1"', ""), "B S"),
    case(switch(1, "x", "y"), "C S"),
    case(switch("''", "x", ""), "B S"),
    case(switch("false", "true", "false"), "B S"),
    case(switch(0, 0, 1).replace("v:=0", "w:=0"), "C S"),
    case(switch(0, "{u}", 0), "B S"),
    case(switch(0, 0, 1).replace("<Switch2", '<UnsetBlackboard key="v"/><Switch2'), "C S|C S"),
    case(switch(0, 0, 1).replace("<Script", '<UnsetBlackboard key="v"/><Script'), "A S|A S"),
    case('<Repeat num_cycles="2.0"><A/></Repeat>', "A|A S"),
    case('<A _skipIf="n += 1; n > 1"/>', "A|A S|K", A="RS"),
    case('<A _while="n += 1; 3 > n" _onHalted="n = 0"/>', "A|A|~A K|A", A="R"),
    case('<A _failureIf="n == 1" _successIf="n += 1; true"/>', "S|F|F"),
    case("<TryCatch><A/><B/><C/></TryCatch>", "A B C F", B="F"),
    case(
        '<Timeout msec="100"><TryCatch catch_on_halt="true"><A/><C/></TryCatch></Timeout>', "A|~A C F", A="R"
    ),
    case("<Inverter><A/></Inverter>", "A F"),
    case("<ForceSuccess><AlwaysFailure/></ForceSuccess>", "S"),
    case("<ForceFailure><AlwaysSuccess/></ForceFailure>", "F"),
    case('<Repeat num_cycles="0"><A/></Repeat>', "S"),
    case('<Repeat num_cycles="-1"><A/></Repeat>', "A|A|A F", A="SSF"),
    case('<RetryUntilSuccessful num_attempts="2"><A/></RetryUntilSuccessful>', "A|A F", A="F"),
    case("<KeepRunningUntilFailure><A/></KeepRunningUntilFailure>", "A|A|A F", A="SKF"),
    case('<Delay delay_msec="200"><A/></Delay>', "||A S"),
    case('<Timeout msec="200"><A/></Timeout>', "A|A|~A F", A="R"),
    case('<Timeout msec="0"><A/></Timeout>', "A|A|A", A="R"),
    case('<Timeout msec="{unset}"><A/></Timeout>', "A|A|A", A="R"),
    case('<Sequence><SetBlackboard output_key="t" value="200"/><Sleep msec="{t}"/></Sequence>', "||S"),
    case('<Sleep msec="0"/>', "S"),
    case("<RunOnce><A/></RunOnce>", "A S|K"),
    case('<RunOnce then_skip="false"><A/></RunOnce>', "A F|F", A="F"),
    case('<Precondition if="false" else="SKIPPED"><A/></Precondition>', "K"),
    case('<Precondition if="n+=1; n>1" else="RUNNING"><A/></Precondition>', "|A S"),
    case('<Precondition if="n+=1; n==1"><A/></Precondition>', "A|A S|F", A="RS"),
    case('<Sequence><RunOnce><Script code="x:=0"/></RunOnce><WasEntryUpdated entry="x"/></Sequence>', "S|F"),
    case(
        '<Sequence><B _onSuccess="x:=0"/><SkipUnlessUpdated entry="x"><A/></SkipUnlessUpdated></Sequence>',
        "B A S|B K|B A S",
        B="SKS",
    ),
    case(
        '<Parallel><B _onSuccess="x:=0"/><WaitValueUpdate entry="{x}"><A/></WaitValueUpdate></Parallel>',
        "B|B A S",
        B="RS",
    ),
    case('<Sequence><Script code="x:=4"/><UnsetBlackboard key="x"/><A _skipIf="x==4"/></Sequence>', "A S"),
    case('<A _failureIf="true" _successIf="true"/>', "F"),
    case('<A _successIf="true" _skipIf="true"/>', "S"),
    case(
        '<ReactiveSequence><Script code="n+=1"/><A _while="n<2 && n>0"/></ReactiveSequence>', "A|~A S", A="R"
    ),
    case('<Sequence><A _onSuccess="n:=2" _post="n*=3"/><ScriptCondition code="n==6"/></Sequence>', "A S"),
    case('<RecoveryNode number_of_retries="2"><A/><B/></RecoveryNode>', "A B A B A F", A="F"),
    case("<PipelineSequence><A/><B/></PipelineSequence>", "A B|A B|A B ~A S", A="SR", B="RRS"),
    case("<RoundRobin><A/><B/></RoundRobin>", "A S|B F|A S"),
    case(
        '<PipelineSequence><RateController hz="5"><A/></RateController><B/></PipelineSequence>',
        "A B|B|A B",
        B="R",
    ),
    case("<RoundRobin><A/><B/></RoundRobin>", "A S|B S|A S", 3),
    case("<SequenceStar><A/><B/></SequenceStar>", "A B F|B S|A B S", 3, B="FS"),
    case('<Timeout msec="100"><SequenceStar><A/><B/></SequenceStar></Timeout>', "A B|~B F|A B", 3, B="R"),
    case(
        '<Timeout msec="200"><SequenceWithMemory><A/><B/></SequenceWithMemory></Timeout>', "A|B|~B F|B", B="R"
    ),
    case('<Parallel success_threshold="1"><A/><B/></Parallel>', "A S", 3),
    case('<RetryUntilSuccesful num_attempts="2"><A/></RetryUntilSuccesful>', "A|A S", 3, A="FS"),
    case('<BlackboardCheckInt value_A="{n}" value_B="0"><A/></BlackboardCheckInt>', "A S", 3),
    case('<BlackboardCheckBool value_A="{n}" value_B="true"><A/></BlackboardCheckBool>', "F", 3),
    case(
        '<BlackboardCheckString value_A="it\'s" value_B="{n}" return_on_mismatch="SUCCESS">'
        "<A/></BlackboardCheckString>",
        "S",
        3,
    ),
]


@pytest.mark.parametrize(("body", "trace", "version", "scripts"), NODES)
def test_a_node_ticks_as_the_original_does_and_so_does_its_conversion(
    save, converted, body, trace, version, scripts
):
    path = save(document(observed(body), version=version))
    for file in (path, converted(path)):
        assert Stage(file, **scripts).run(trace.count("|") + 1) == trace


def test_a_queue_in_an_entry_is_consumed(save):
    stage = Stage(save(document('<LoopInt queue="{todo}" value="{n}"><A n="{=}"/></LoopInt>')))
    stage.bot.todo = [4, 5]
    stage.run(4)
    assert [ports["n"] for ports in stage.ports["A"]] == [4, 5]
    assert not len(stage.bot.todo)


def test_subtrees_alias_what_is_remapped_and_keep_the_rest_private(save):
    add = tree("AddUp", '<Script code="total+=step; calls+=1; _own+=1; @all+=1"/>')
    uses = '<SubTree ID="AddUp" total="{x}" step="4"/><SubTree ID="AddUp" total="{x}" step="0.5"/>'
    uses += '<SubTree ID="AddUp" name="open" step="7" _autoremap="true"/>'
    stage = Stage(save(document(f"<Sequence>{uses}</Sequence>", add)))
    stage.run(2)
    bot = stage.bot
    assert (bot.x, bot.total, bot.calls, bot.all) == (9, 14, 2, 6)
    assert (bot.add_up_calls, bot.add_up_calls_2, bot.open_own) == (2, 2, 2)


@pytest.mark.parametrize(
    "use",
    [
        '<SubTree ID="T" y="x"/>',
        '<T y="x"/>',
        '<SubTreePlus ID="T" y="{x}"/>',
        '<SubTree ID="Outer" __shared_blackboard="true"/>',
        '<SubTreePlus ID="Outer" __autoremap="1"/>',
    ],
)
def test_version_3_remaps_in_its_own_ways(save, use):
    trees = tree("T", '<SetBlackboard output_key="y" value="hi"/>') + tree("Outer", '<SubTree ID="T" y="x"/>')
    stage = Stage(save(document(use, trees, version=None)))
    stage.run(1)
    assert stage.bot.x == "hi"


def test_a_leaf_writes_an_output_port_through_a_remapping(save):
    body = '<Sequence><SubTree ID="T" out="{route}"/><Follow path="{route}"/></Sequence>'
    world, seen = gp.World(), []
    world.load(save(document(body, tree("T", '<Plan path="{out}"/>'))))
    world.action("Plan")(lambda me, path_field, **_: me.__setitem__(path_field, ["a", "b"]))
    world.action("Follow")(lambda me, path, **_: seen.append(path))
    bot = world.spawn("bot")
    world.step()
    assert seen == [bot.route] == [["a", "b"]]


def test_ports_take_their_types_from_the_model_or_their_looks(save):
    ports = '<input_port name="id" type="std::string"/><input_port name="v" type="double"/>'
    ports += '<output_port name="code" type="uint16"/>'
    model = f'<TreeNodesModel><Action ID="A">{ports}</Action>'
    model += '<SubTree ID="T"><input_port name="n" default="3"/></SubTree></TreeNodesModel>'
    body = '<Sequence><A id="12" v="{v}" code="{e}"/><SubTree ID="T"/></Sequence>'
    stage = Stage(save(document(body, model + tree("T", '<B a="1.5" b="true" c="007" d="x y" n="{n}"/>'))))
    stage.run(1)
    assert stage.ports["A"] == [{"id": "12", "v": 0.0, "code_field": "e"}]
    assert stage.ports["B"] == [{"a": 1.5, "b": True, "c": "007", "d": "x y", "n": 3, "n_field": "t_n"}]
    assert type(stage.bot.e) is int


def test_the_game_declares_types_and_defaults(save):
    body = '<Sequence><SetBlackboard output_key="id" value="12"/>'
    body += '<A _while="mode==FAST" at="{pos}" t="{tick}"/></Sequence>'
    stage = Stage(save(document(body)), {"id": "", "FAST": 2, "mode": 2, "pos": [1, 2]})
    assert stage.run(1) == "A"
    assert (stage.bot.id, tuple(stage.ports["A"][0]["at"]), stage.bot.tick_) == ("12", (1, 2), None)


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ('<A _skipIf="x"/><Script code="x:=2.5"/>', 2.5),
        ('<A _skipIf="x==1"/><Script code="x:=true"/>', True),
        ('<A _skipIf="x==1"/><SetBlackboard output_key="x" value="2.5"/>', 2.5),
        ('<Script code="y:=x; @x=x"/><SetBlackboard output_key="x" value="hi"/>', "hi"),
        ('<Switch2 variable="{x}" case_1="{a}" case_2="{b}"><A/><B/><C/></Switch2>', ""),
    ],
)
def test_an_entry_gets_its_type_wherever_the_evidence_stands(save, body, value):
    stage = Stage(save(document(f"<Sequence>{body}</Sequence>")))
    stage.run(1)
    assert (stage.bot.x, type(stage.bot.x)) == (value, type(value))


def test_copying_an_object_is_left_to_the_game(save):
    report = check_file(save(document('<SetBlackboard output_key="a" value="{b}"/>')))
    assert [need.key for need in report.needs] == ["SetBlackboard"]
    assert "left to the game" in report.warnings[0].message


def test_includes_are_relative_and_later_trees_replace_earlier_ones(save):
    save(f"<root>{tree('T', '<A/>')}{tree('U', '<B/>')}</root>", "lib/b.xml")
    save(f'<root><include path="b.xml"/>{tree("T", "<C/>")}</root>', "lib/a.xml")
    body = '<Sequence><SubTree ID="T"/><SubTree ID="U"/></Sequence>'
    assert Stage(save(document(body, '<include path="lib\\a.xml"/>'))).run(1) == "C B"
    project = save('<root BTCPP_format="4" project_name="P"><include path="bot.xml"/></root>', "p.btproj")
    assert Stage(project).run(1) == "C B"


def test_a_file_without_a_main_tree_has_no_brain_and_says_so(save):
    report = check_file(save(f'<root BTCPP_format="4">{tree("T", "<A/>")}{tree("U", "<B/>")}</root>'))
    assert not report.problems
    assert "T, U" in report.warnings[0].hint


def test_bare_signs_are_read_with_a_warning_and_move_no_position(save):
    stage = Stage(path := save(document('<!-- & < --><A say="a&&b; c<d &amp; &#65;"/>')))
    stage.run(1)
    assert stage.ports["A"] == [{"say": "a&&b; c<d & A"}]
    assert [(warning.line, warning.column) for warning in check_file(path).warnings] == [(3, 22)]
    [problem] = check_file(save(document('<Sleep name="&&<" msec="x"/>'))).problems
    assert (problem.line, problem.column) == (3, 24)
    assert check_file(save('<scxml><state id="a&b"/></scxml>')).problems[0].message == "this is not valid XML"


DOUBLING = "".join(tree(f"T{n}", f"<Sequence><T{n + 1}/><T{n + 1}/></Sequence>") for n in range(25))
NEEDS_N = '<TreeNodesModel><SubTree ID="T"><input_port name="n"/></SubTree></TreeNodesModel>'


@pytest.mark.parametrize(
    ("body", "rest", "line", "message"),
    [
        ('<Sleep msec="1" ms="1"/>', "", 3, 'Sleep has no port "ms"'),
        ("<Sleep/>", "", 3, 'needs the port "msec"'),
        ('<Sleep msec="1.5"/>', "", 3, "expected a whole number"),
        ('<SubTree ID="T"/>', "", 3, 'there is no tree "T"'),
        ("<Action/>", "", 3, 'needs "ID"'),
        ('<Action ID="A"><B/></Action>', "", 3, "takes no children"),
        ("<Inverter><A/><B/></Inverter>", "", 3, "takes 1 child, but has 2"),
        ("<IfThenElse><A/></IfThenElse>", "", 3, "takes 2 or 3 children"),
        ("<Sequence/>", "", 3, "at least 1 child"),
        ("<A/><B/>", "", 2, "takes 1 child"),
        ('<Parallel success_count="2"><A/></Parallel>', "", 3, "only 1 to run"),
        ('<Parallel success_threshold="1"><A/></Parallel>', "", 3, "has no port"),
        ("<SequenceStar><A/></SequenceStar>", "", 3, "only in version 3"),
        ('<RunOnce then_skip="{x}"><A/></RunOnce>', "", 3, "cannot come from an entry"),
        ('<RateController hz="{x}"><Sleep msec="{x}"/></RateController>', "", 3, "is float here, but int"),
        ('<Script code="a:=("/>', "", 3, ""),
        ('<SubTree ID="T"/>', tree("T", '<SubTree ID="Main"/>'), 5, "Main -> T -> Main"),
        ("<A/>", tree("Sleep", "<A/>"), 5, "both a tree and a type of node"),
        ('<Sequence><T name="a"/><T name="a"/></Sequence>', tree("T", "<A/>"), 3, "another subtree named"),
        ('<SubTree ID="T"/>', tree("T", "<A/>") + NEEDS_N, 3, 'needs the port "n"'),
        ("<Inverter>" * 70 + "<A/>" + "</Inverter>" * 70, "", 3, "nests deeper"),
        ("<T0/>", DOUBLING, 5, "over 20,000 nodes"),
        ("<A/>", '<include path="bot.xml"/>', 5, "bot.xml -> bot.xml"),
        ("<A/>", '<include path="absent.xml"/>', 5, "there is no file"),
        ("<A/>", '<include ros_pkg="p" path="a.xml"/>', 5, "ros_pkg"),
        ('<A a="&secret;"/>', "", 3, "entity"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_refused_with_its_line(save, body, rest, line, message):
    world = gp.World()
    with pytest.raises(gp.DefinitionError) as caught:
        world.load(save(document(body, rest)))
    [problem] = caught.value.problems
    assert message in problem.message
    assert (problem.line, world.kinds) == (line, [])


def test_a_node_that_nobody_supplies_stops_the_first_step(save):
    world = gp.World()
    world.spawn(world.load(save(document("<Mystery/>"))))
    with pytest.raises(gp.DefinitionError, match=r"bot\.xml:3.*Mystery"):
        world.step()


def test_other_peoples_trees_pass_the_check():
    reports = {path: check_file(path) for path in shared("corpus/btcpp").rglob("*.xml")}
    assert {path.name: report.problems for path, report in reports.items() if report.problems} == {}
    needs = reports[shared("corpus/btcpp/nav2-v3/navigate_w_replanning_speed.xml")].needs
    assert [need[:2] for need in needs] == [
        ("action", "ComputePathToPose"),
        ("action", "FollowPath"),
        ("node", "SpeedController"),
    ]


@pytest.mark.parametrize(
    ("version", "recoveries"), [(3, ["Spin", "Wait", "BackUp", "Spin"]), (4, ["Spin", "Wait", "BackUp"])]
)
def test_nav2_recovers_in_turn_and_then_gives_up(converted, version, recoveries):
    path = shared(f"corpus/btcpp/nav2-v{version}/navigate_to_pose_w_replanning_and_recovery.xml")
    for file in (path, converted(path)):
        log = Stage(file, FollowPath="F", GoalUpdated="F").run(1).split()
        assert [key for key in log if key in ("Spin", "Wait", "BackUp")] == recoveries
        assert log.count("FollowPath") == {3: 14, 4: 8}[version]


def test_nav2_replans_once_a_second_while_it_follows():
    stage = Stage(
        shared("corpus/btcpp/nav2-v3/navigate_to_pose_w_replanning_and_recovery.xml"), FollowPath="R"
    )
    ticks = stage.run(21).split("|")
    assert [tick for tick, log in enumerate(ticks) if "ComputePathToPose" in log] == [0, 10, 20]
    assert all(log.endswith("FollowPath") for log in ticks)


def test_texts_are_joined_and_compared_with_numbers_as_the_tree_runs(save):
    body = """<Sequence><ScriptCondition code="limit > 2"/><Script code="limit += '0'"/></Sequence>"""
    stage = Stage(save(document(body)), fields={"limit": "2.5"})
    others = [stage.world.spawn("bot", limit=text) for text in ("3", "1", "many")]
    stage.run(2)
    assert [bot.limit for bot in (stage.bot, *others)] == ["2.500", "300", "1", "many"]


def test_an_entry_that_the_game_sets_to_zero_is_set(save):
    stage = Stage(save(document('<Switch2 variable="{v}" case_1="0" case_2="1"><A/><B/><C/></Switch2>')))
    assert stage.run(1) == "C"
    stage.bot.v = 0
    stage.world.spawn("bot", v=0)
    assert stage.run(1) == "A A"


def test_a_misspelt_entry_is_reported_where_it_stands(save):
    body = """<Sequence><Script code="health:=5; delay:=1"/><Look seen="{seen}"/>
<ScriptCondition code="seen > helth"/><Sleep msec="{dellay}"/><Sleep msec="{from_the_game}"/></Sequence>"""
    script, port = check_file(save(document(body))).warnings
    assert (script.line, script.column) == (4, 31)
    assert '"health"?' in script.hint
    assert '"delay"?' in port.hint


@pytest.mark.parametrize(
    ("code", "value"),
    [("n:=5; n=n/2", 5), ("n:='ab'; n=n+m;" + "n+=n;" * 12, "ab" * 2048)],
    ids=["int", "text"],
)
def test_a_failed_assignment_is_an_event(save, code, value):
    stage = Stage(save(document(f'<Sequence><Script code="{code}"/><A/></Sequence>')))
    (event,) = stage.world.step()
    assert (event.name, event.data["entry"], stage.bot.n, stage.log) == ("script_error", "n", value, [])
