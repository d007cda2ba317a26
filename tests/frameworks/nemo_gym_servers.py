"""Run by NeMo Gym's interpreter: serves its resources servers on loopback, each under /NAME, and prints the port.

`gym env start` would bring up Ray and an environment for each server. The apps and their middleware are the same.
"""

import importlib
import os
import socket
import sys
from types import SimpleNamespace
from typing import get_type_hints
from unittest.mock import MagicMock

os.environ.update(
    WANDB_MODE="disabled", MLFLOW_DISABLE_TELEMETRY="true", RAY_USAGE_STATS_ENABLED="0", HF_HUB_OFFLINE="1"
)
os.environ["NEMO_GYM_CONFIG_DICT"] = "{}"


def app_of(name):
    from nemo_gym.base_resources_server import SimpleResourcesServer
    from nemo_gym.server_utils import ServerClient

    module = importlib.import_module(f"resources_servers.{name}.app")
    own = (each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__)
    kind = next(each for each in own if issubclass(each, SimpleResourcesServer))
    config = get_type_hints(kind)["config"](host="127.0.0.1", port=0, entrypoint="", name=name)
    server = kind(config=config, server_client=MagicMock(spec=ServerClient))
    app = server.setup_webserver()
    server.setup_exception_middleware(app)
    return app


async def collect(body: dict):
    """NeMo Gym's own rollout collection. In place of an agent and its model, `responses` go to /verify in turn."""
    import aiohttp
    from nemo_gym.rollout_collection import RolloutCollectionConfig, RolloutCollectionHelper
    from omegaconf import OmegaConf

    front = {"legacy_agent": {"agent_server": {"type": "responses_api_agents", "name": "script"}}}
    servers = {"script": {"responses_api_agents": {"script": {}}}, "front": {"environment_servers": front}}
    async with aiohttp.ClientSession() as http:

        async def post(json, **_where):
            return await http.post(body["url"], json={**json, "response": body["responses"][json["_ng_rollout_index"]]})

        class Helper(RolloutCollectionHelper):
            def setup_server_client(self, *_head):
                return SimpleNamespace(global_config_dict=OmegaConf.create(servers), post=post)

        quiet = {"disable_aggregation": True, "disable_health_check": True, "route_failures_to_sidecar": True}
        config = RolloutCollectionConfig(
            agent_name="script", num_repeats=len(body["responses"]), **quiet, **body["files"]
        )
        await Helper().run_from_config(config)


def serve(names):
    import uvicorn
    from fastapi import FastAPI

    root = FastAPI()
    root.post("/collect")(collect)
    for name in names:
        root.mount(f"/{name}", app_of(name))
    listener = socket.create_server(("127.0.0.1", 0))
    print("port", listener.getsockname()[1], flush=True)
    sys.stdout = sys.stderr  # nobody reads the pipe any more
    uvicorn.Server(uvicorn.Config(root, log_level="critical")).run([listener])


if __name__ == "__main__":
    serve(sys.argv[1:])
