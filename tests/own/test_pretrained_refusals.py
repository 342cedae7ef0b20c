"""A network that cannot give sound features is refused, with the true cause."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from stretchnet.common import BadValueError
from stretchnet.extractors.backbones import checkpoint
from stretchnet.extractors.pretrained import Pretrained
from tiny_networks import edit_json, edit_weights, saved

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def refusal(name, **settings):
    with pytest.raises(BadValueError) as raised:
        Pretrained(name=str(name), **settings).pinned()
    return str(raised.value)


@pytest.mark.parametrize("kind", ["dinov2", "resnet", "clip"])
def test_weights_under_other_names(tmp_path, kind):
    saved(tmp_path, kind)
    edit_weights(tmp_path, lambda arrays: {f"teacher.{k}": v for k, v in arrays.items()})
    assert "do not match its config.json, so its features would be random" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("kind", "lost"),
    [("dinov2", "cls_token"), ("resnet", "running_mean"), ("siglip", "head.probe")],
)
def test_weights_that_lack_one_kind_of_array(tmp_path, kind, lost):
    saved(tmp_path, kind)
    edit_weights(tmp_path, lambda arrays: {k: v for k, v in arrays.items() if lost not in k})
    assert f"{lost}. Fetch" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"num_hidden_layers": 3}, "missing or have another shape"),
        ({"intermediate_size": 12}, "missing or have another shape"),
        ({"num_hidden_layers": 1}, "leaves out some of their layers"),
    ],
)
def test_settings_of_another_size_than_the_weights(tmp_path, changes, message):
    saved(tmp_path, "vit", auto="AutoModelForImageClassification")
    edit_json(tmp_path / "config.json", **changes)
    assert message in refusal(tmp_path)


def test_weights_that_are_not_numbers(tmp_path):
    saved(tmp_path)
    edit_weights(tmp_path, lambda arrays: {k: v * torch.nan for k, v in arrays.items()})
    assert "NaN or infinite" in refusal(tmp_path)


def test_a_network_that_draws_random_numbers(tmp_path, monkeypatch):
    saved(tmp_path, hidden_dropout_prob=0.5)
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda self, x: torch.dropout(x, self.p, True))
    assert "gives random features" in refusal(tmp_path)


def test_a_detector(tmp_path):
    saved(tmp_path, "yolos")
    assert "its outputs are not those of an image's patches" in refusal(tmp_path)


def test_a_model_of_text(tmp_path):
    saved(tmp_path, "bert")
    (tmp_path / "preprocessor_config.json").unlink()
    assert "has no image processor" in refusal(tmp_path)


def test_weights_that_are_only_pickled(tmp_path):
    saved(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    assert "has no weights in *.safetensors" in refusal(tmp_path)


def test_an_index_that_leads_to_a_pickle(tmp_path):
    saved(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "first.safetensors")
    index = {"metadata": {}, "weight_map": {"a": "first.safetensors", "b": "second.bin"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "needs second.bin, which is not among its *.safetensors" in refusal(tmp_path)


def test_the_settings_cannot_choose_code_for_attention(tmp_path):
    saved(tmp_path, "clip")
    edit_json(tmp_path / "config.json", attn_implementation="no_such_code")
    assert Pretrained(name=str(tmp_path)).loaded("cpu").width == 8


def test_a_model_with_code_of_its_own(tmp_path):
    saved(tmp_path)
    (tmp_path / "own.py").write_text("open('ran', 'w').close()")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    edit_json(tmp_path / "config.json", model_type="own", auto_map=classes)
    assert "custom code" in refusal(tmp_path)
    assert not (tmp_path / "current/ran").exists()


def test_a_model_of_timm_without_timm(tmp_path, monkeypatch):
    saved(tmp_path)
    settings = {"architecture": "resnet18", "pretrained_cfg": {}}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    monkeypatch.setattr(checkpoint, "find_spec", lambda _: None)
    assert refusal(tmp_path).endswith("pip install timm")


def test_a_broken_torchvision(tmp_path, monkeypatch):
    saved(tmp_path / "net")
    fault = "operator torchvision::nms does not exist"
    (tmp_path / "torchvision.py").write_text(f"raise RuntimeError({fault!r})")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torchvision", raising=False)
    message = refusal(tmp_path / "net")
    assert "torchvision is broken" in message
    assert fault in message


class Hub(BaseHTTPRequestHandler):
    """It refuses as Hugging Face does, with the status and the code in the model's name."""

    def do_GET(self):
        status, code = self.path.split("/")[3:5]
        self.send_response(int(status))
        self.send_header("X-Error-Code", code)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        constants = "huggingface_hub.constants"
        monkeypatch.setattr(f"{constants}.ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(f"{constants}.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(f"{constants}.HF_HUB_OFFLINE", False)
        monkeypatch.setattr(f"{constants}.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(f"{constants}.HF_HUB_DISABLE_TELEMETRY", True)
        yield
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("401/GatedRepo", "is a gated model. Accept its terms"),
        ("403/GatedRepo", "is a gated model. Accept its terms"),
        ("401/RepoNotFound", "is neither a folder nor a model on Hugging Face"),
        ("a/folder/that/is/gone", "is neither a folder nor a model on Hugging Face"),
        ("404/RevisionNotFound", "has no revision v2"),
        ("400/Other", "could not be fetched from Hugging Face"),
    ],
)
def test_what_hugging_face_does_not_give(hub, name, message):
    assert message in refusal(name, revision="v2")
