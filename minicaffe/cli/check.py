"""`minicaffe check`: all that is wrong with a net or a solver, found with no device."""

import dataclasses
import json

from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.errors import UsageError, printable
from minicaffe.porting.check import check_file
from minicaffe.porting.check_net import Options
from minicaffe.proto.caffe_pb2 import NetState


def check(parser: Parser) -> int:
    parser.add_argument("file", nargs="?", metavar="MODEL", help="a net's or a solver's prototxt")
    parser.flag("model", "the same, as a flag")
    parser.flag("solver", "the same, as a flag")
    common.add_weights_flag(parser)
    text = "check a net in this phase alone (default: each that it has)"
    parser.flag("phase", text, type=str.upper, choices=["TRAIN", "TEST"])
    common.add_state_flags(parser)
    parser.set_defaults(level=None)
    common.add_shape_flag(parser, "the shape of a top whose data is absent")
    parser.switch("run_python", "import and set up Python layers, which runs their code")
    parser.switch("json", "print the findings as JSON")
    flags = parser.parse()
    given = [path for path in (flags.file, flags.model, flags.solver) if path]
    if len(given) != 1:
        raise UsageError("check takes one prototxt, as in: minicaffe check deploy.prototxt")
    state = NetState(phase=flags.phase, level=flags.level, stage=flags.stage)
    shapes = dict(map(common.parse_shape, flags.shape))
    options = Options(shapes=shapes, run_python=flags.run_python)

    findings = check_file(given[0], state, flags.weights, options)
    errors = sum(finding.severity == "error" for finding in findings)
    if flags.json:
        problems = [dataclasses.asdict(finding) for finding in findings]
        print(json.dumps({"runs": not errors, "problems": problems}, indent=2))
    else:
        for finding in findings:
            print(printable(str(finding)))
        verdict = "It will not run." if errors else "Nothing found keeps it from running."
        print(f"{errors} error(s), {len(findings) - errors} warning(s). {verdict}")
    return int(errors > 0)
