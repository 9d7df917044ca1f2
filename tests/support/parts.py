"""Small pipelines of real Evaluators and Pushers, with imported artifacts."""

import pytest
from tfx import v1 as tfx

from pipelines import common
from tests.support.configs import at_least, config
from tests.support.inputs import check_arguments
from tests.support.mlmd import Metadata
from tfx_dtype_guard import Blocked, guarded

TYPES = tfx.types.standard_artifacts

GOOD = config(metric_config=at_least(0.9))

BAD = config(label="name", metric_config=at_least(0.9))


class Parts:
    """Collects the nodes of a pipeline around imported examples and an imported model, and runs them in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.uris = check_arguments()
        self.reset()

    def reset(self):
        self.nodes = []
        self.examples = self.imported(
            "examples", self.uris["examples"], TYPES.Examples, properties={"split_names": '["eval"]'}
        )
        self.model = self.imported("model", self.uris["model"], TYPES.Model, custom_properties={"one": 1})

    def add(self, node, name=None):
        self.nodes.append(node.with_id(name) if name else node)
        return node

    def imported(self, name, uri, kind, **more):
        return self.add(tfx.dsl.Importer(uri, kind, **more), name).outputs["result"]

    def latest(self, kind, name="latest"):
        resolver = tfx.dsl.Resolver(
            strategy_class=tfx.dsl.experimental.LatestArtifactStrategy, found=tfx.dsl.Channel(type=kind)
        )
        return self.add(resolver, name).outputs["found"]

    def when(self, true):
        return tfx.dsl.Cond(self.model.future()[0].custom_property("one") == int(true))

    def evaluator(self, eval_config, name=None, **more):
        return self.add(
            tfx.components.Evaluator(
                **{"examples": self.examples, "model": self.model, "eval_config": eval_config} | more
            ),
            name,
        )

    def pusher(self, evaluator=None, name=None, **more):
        destination = tfx.proto.PushDestination(
            filesystem={"base_directory": str(self.folder / "serving" / (name or "model"))}
        )
        inputs = {"model": self.model, "model_blessing": evaluator and evaluator.outputs["blessing"]} | more
        return self.add(tfx.components.Pusher(push_destination=destination, **inputs), name)

    def pipeline(self, nodes=None, cache=False, **options):
        pipeline = common.local_pipeline("parts", self.folder, nodes or guarded(self.nodes, **options))
        pipeline.enable_cache = cache
        return pipeline

    def run(self, *values, **named):
        tfx.orchestration.LocalDagRunner().run(self.pipeline(*values, **named))

    def blocked(self, *values, saying="dtype guard blocked", **named):
        before = self.pushed
        with pytest.raises(Blocked, match=saying):
            self.run(*values, **named)
        assert self.pushed == before

    @property
    def pushed(self):
        return sorted(path.parts[-2] for path in self.folder.glob("serving/*/*"))

    def states(self, node):
        return Metadata(self.folder).states(node)
