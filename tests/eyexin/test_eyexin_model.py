"""The equations, and that wrapping a host changes nothing else."""

import math
from dataclasses import replace

import pytest
import torch
import transformers
from helpers import ROOT
from mmengine import Config
from tiny_vlms import EXPERT, QWEN, picture, stirred, tiny_model

from ocularzoo.engine.checkpoint import save_weights
from ocularzoo.errors import InputError, OcularZooError, WeightsError
from ocularzoo.eyexin import Qwen25VLHost
from ocularzoo.eyexin.building import Learnt, build_eyexin
from ocularzoo.eyexin.decoding import greedy_tokens, option_probabilities
from ocularzoo.eyexin.routing import Evidence, Fusion, Injection

TURNS = ["What is this?", "haze", "And the retina?", "It looks normal."]
SHAPES = [(56, 112), (140, 84), (60, 60)]
close = torch.testing.assert_close


def sample_of(model, shape=SHAPES[0], turns=TURNS, seed=0):
    encoder = model.encoder({})
    return encoder.conversation(shape and encoder.view(picture(*shape, seed)), turns)


@torch.no_grad()
def logits_of(model, *samples):
    return model.logits(model.read(samples or [sample_of(model)])[0])


def hold_at(router, weight):
    router[2].weight.data.zero_()
    router[2].bias.data.fill_(torch.tensor(weight).logit())


def gradients(model):
    found = {name: p.grad.clone() for name, p in model.named_parameters() if p.requires_grad}
    model.zero_grad()
    return found


def stock_inputs(model, rgb, turns):
    messages = [
        {"role": ("user", "assistant")[i % 2], "content": [{"type": "text", "text": text}]}
        for i, text in enumerate(turns)
    ]
    processor = model.host.processor
    messages[0]["content"][:0] = [{"type": "image"}] * (rgb is not None)
    text = processor.apply_chat_template(messages, add_generation_prompt=len(turns) % 2)
    return processor(text=[text], images=None if rgb is None else [rgb], return_tensors="pt")


def test_the_parameter_counts_at_7b(monkeypatch):
    sizes = {"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28}
    sizes |= {"num_attention_heads": 28, "num_key_value_heads": 4, "vocab_size": 152064}
    vision = {"hidden_size": 1280, "out_hidden_size": 3584}
    seven = transformers.Qwen2_5_VLConfig(text_config=sizes, vision_config=vision)
    config = Config.fromfile(ROOT / "configs/eyexin/eyexin_qwen-7b.py").model
    config.host.source, config.expert.pretrained = tiny_model().host.source, False
    monkeypatch.setattr(
        Qwen25VLHost, "_load", lambda *_: transformers.Qwen2_5_VLForConditionalGeneration(seven)
    )
    with torch.device("meta"):
        model = build_eyexin(config, torch.float32)
    trained = {name: p.numel() for name, p in model.named_parameters() if p.requires_grad}

    def count(part):
        return sum(size for name, size in trained.items() if part in name)

    assert count("lora_") == count("language_model") == 40_370_176
    assert count("fusion.projection") == 2_756_096
    assert count("router") == 28 * 1_835_521
    assert count("gammas") == 27
    assert count("visual") == 0
    assert count("expert.") == 85_799_424
    assert 8.2e9 < sum(p.numel() for p in model.host.parameters()) < 8.4e9


def test_the_worked_example():
    fusion, injection = Fusion("gated", 2, 2, 4), Injection("adaptive", [1], 2, 4)
    fusion.projection.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    hold_at(fusion.router, 0.25)
    fused, _ = fusion(torch.tensor([[1.0, 0]]), torch.tensor([0, 2.0]).view(2, 1, 1), (1, 1))
    close(fused, torch.tensor([[0.75, 0.5]]))

    hold_at(injection.routers[0], 0.5)
    injection.gammas.data.fill_(math.atanh(0.5))
    hidden, evidence = torch.ones(1, 2, 2), Evidence(fused, torch.tensor([1]))
    close(injection(hidden, evidence, 1), torch.tensor([[[1, 1], [1.1875, 1.125]]]))
    direct = Injection("direct", [1], 2, 4)
    close(direct(hidden, evidence, 1), torch.tensor([[[1, 1], [1.75, 1.5]]]))


def test_fusion_starts_near_the_general_stream():
    model = tiny_model()
    assert model.see([sample_of(model).view])[0].share.mean().item() == pytest.approx(
        0.12, abs=0.05
    )


def test_gammas_of_zero_inject_nothing(host):
    plain, injecting = (tiny_model(host, injection=kind) for kind in (None, "adaptive"))
    close(logits_of(injecting), logits_of(plain), rtol=0, atol=0)
    injecting.injection.gammas.data.fill_(0.3)
    assert (logits_of(injecting) - logits_of(plain)).abs().max() > 1e-3


@pytest.mark.parametrize("shape", [(56, 112), None])
def test_with_no_share_for_the_expert_it_is_the_stock_model(host, shape):
    model = tiny_model(host)
    hold_at(model.fusion.router, 0.0)
    stock = transformers.AutoModelForImageTextToText.from_pretrained(model.host.source)
    inputs, sample = stock_inputs(model, shape and picture(*shape), TURNS), sample_of(model, shape)
    assert sample.ids.tolist() == inputs.input_ids[0].tolist()
    close(logits_of(model, sample), stock(**inputs).logits, atol=1e-4, rtol=1e-4)


def test_the_first_backward_pass_reaches_the_gammas_and_not_their_routers(host):
    model = tiny_model(host).train()
    model([sample_of(model)]).backward()
    assert all(p.grad is None for p in model.parameters() if not p.requires_grad)
    assert all("lora_" in name for name, p in model.host.named_parameters() if p.requires_grad)
    found = gradients(model)
    assert (found["injection.gammas"] != 0).all()
    assert not any(g.any() for name, g in found.items() if "injection.routers" in name)
    assert all(found[name].any() for name in found if name.startswith("fusion."))


def test_the_grid_of_a_wide_image_and_a_ramp_on_it():
    model = tiny_model(QWEN | {"max_pixels": 784**2}, fusion="add")
    view = model.encoder({}).view(picture(448, 672))
    assert view.grid == (16, 24)
    assert len(view.general) == 32 * 48
    assert len(model.see([view])[0].fused) == 384

    ramp = torch.arange(28.0).expand(model.expert.width, 28, 28)
    aligned = model.fusion(torch.zeros(384, 64), ramp, view.grid)[0].view(16, 24, 64)
    close(aligned, aligned[:1].expand(16, 24, 64))
    steps = aligned[0].diff(dim=0)
    close(steps, steps[:1].expand_as(steps), atol=1e-3, rtol=0)
    assert steps.abs().max() > 0.1


def test_cached_batched_decoding_agrees_with_starting_afresh(host):
    model = stirred(tiny_model(host)).eval()
    encoder, chat = model.encoder({}), model.host.chat
    asked = zip(SHAPES, (TURNS[:1], TURNS[:3], ["Hm?"]), strict=True)
    prompts = [encoder.prompt(encoder.view(picture(*shape)), turns) for shape, turns in asked]
    *_, answers = greedy_tokens(model, prompts, 6)
    for prompt, answer in zip(prompts, answers, strict=True):
        ids = torch.cat([prompt.ids, torch.tensor(answer[:-1], dtype=torch.long)])
        whole = replace(prompt, ids=ids, positions=model.host.positions(ids, prompt.view.grid))
        logits = logits_of(model, whole)[0, len(prompt.ids) - 1 :]
        logits[:, [token for token in chat.special_ids.values() if token != chat.end_id]] = -1e9
        assert logits.argmax(-1).tolist() == answer


def test_one_pass_scores_options_as_a_pass_for_each_would(host):
    model = stirred(tiny_model(host)).eval()
    encoder, options = model.encoder({}), ["no", "normal", "normal haze", "x"]
    views = [encoder.view(picture(*shape)) for shape in SHAPES[:2]]
    asked = list(zip(views, (TURNS[:1], TURNS[:3]), strict=True))
    found = option_probabilities(model, [encoder.prompt(*one, options) for one in asked])
    for (view, turns), probabilities in zip(asked, found, strict=True):
        losses = torch.stack([model([encoder.conversation(view, [*turns, o])]) for o in options])
        close(torch.tensor(probabilities).log(), (-losses).log_softmax(0), atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("injection", ["adaptive", "direct"])
def test_gradient_checkpointing_changes_no_gradient(host, injection):
    model = stirred(tiny_model(host, injection=injection)).train()
    calls, found = [], []
    model.host.language.layers[1].mlp.register_forward_pre_hook(lambda *_: calls.append(1))
    for _ in range(2):
        (model([sample_of(model)]) + model([sample_of(model, SHAPES[1], TURNS[:2])])).backward()
        found.append(gradients(model))
        model.host.language.activation_checkpointing_enable({"use_reentrant": False})
    assert len(calls) == 2 + 4
    assert all(gradient.any() for name, gradient in found[1].items() if "qkv.bias" not in name)
    close(*found)


def test_a_padded_batch_of_mixed_sizes_matches_single_runs(host):
    model = stirred(tiny_model(host))
    shapes = [*SHAPES, None]
    samples = [sample_of(model, shape, TURNS[: 2 + n % 2 * 2], n) for n, shape in enumerate(shapes)]
    for sample, batched in zip(samples, logits_of(model, *samples), strict=True):
        close(batched[: len(sample.ids)], logits_of(model, sample)[0], atol=1e-4, rtol=1e-4)


def test_only_answers_and_their_end_tokens_are_supervised(host):
    model = stirred(tiny_model(host))
    sample, chat = sample_of(model), model.host.chat
    assert chat.decode(sample.targets.tolist()).replace(" ", "") == "hazeItlooksnormal."
    assert (sample.targets == chat.end_id).sum() == 2
    plain = logits_of(model, sample)[0, sample.sources].log_softmax(-1)
    close(model([sample]), -plain.gather(1, sample.targets[:, None]).sum())


def test_saving_reloading_and_merging_keep_the_logits(host, tmp_path):
    model = stirred(tiny_model(host))
    for parameter in (*model.expert.parameters(), *model.fusion.parameters()):
        parameter.data += 0.01
    save_weights(model.trained_state(), tmp_path / "w.safetensors")
    config = {"type": "EyExIn", "host": host, "expert": EXPERT, "router_width": 8, "lora_rank": 4}
    torch.manual_seed(5)
    reloaded = build_eyexin(config, torch.float32, Learnt.read(tmp_path / "w.safetensors"))
    close(logits_of(reloaded), logits_of(model), rtol=0, atol=0)
    close(logits_of(reloaded.for_inference()), logits_of(model), atol=1e-4, rtol=1e-4)
    assert not any("lora" in name for name in reloaded.state_dict())


def test_weights_refuse_another_host(tmp_path):
    model = tiny_model()
    save_weights(model.trained_state(), tmp_path / "w.safetensors")
    other = transformers.AutoModelForImageTextToText.from_pretrained(model.host.source)
    other.lm_head.weight.data *= 1.1
    other.save_pretrained(tmp_path / "other")
    model.host.processor.save_pretrained(tmp_path / "other")
    moved = tiny_model({"type": "Qwen25VLHost", "source": str(tmp_path / "other")})
    with pytest.raises(WeightsError, match="other frozen weights"):
        moved.load_trained(model.trained_state(), tmp_path / "w.safetensors")


def test_text_alone_bypasses_both_streams(host, monkeypatch):
    model = stirred(tiny_model(host))
    monkeypatch.setattr(model.host, "features", None)
    monkeypatch.setattr(model.expert, "tokens", None)
    model([sample_of(model, None)]).backward()
    assert {name.split(".")[0] for name, p in model.named_parameters() if p.grad is not None} == {
        "host"
    }


def test_placeholders_must_match_the_image():
    model = tiny_model()
    with pytest.raises(OcularZooError, match=r"\[8\] places for image tokens.*\[4\]"):
        model([replace(sample_of(model), view=sample_of(model, SHAPES[2]).view)])


def test_a_large_photograph_under_a_short_limit_is_shrunk_and_never_cut():
    model = tiny_model(QWEN | {"max_pixels": 784**2}, max_tokens=96)
    sample = sample_of(model, (2000, 3000))
    assert sample.view.grid == (5, 8)
    assert (sample.ids == model.host.image_id).sum() == 40
    assert len(sample.ids) <= 96
    assert model([sample]).isfinite()
    with pytest.raises(InputError, match="max_tokens of 96"):
        sample_of(model, (2000, 3000), ["the " * 60, "no"])
    with pytest.raises(InputError, match="too narrow"):
        sample_of(model, (16, 4000))


def test_the_names_of_special_tokens_stay_text(host):
    model = tiny_model(host)
    chat = model.host.chat
    text = " ".join([*chat.special_ids, "\ue0000\ue001 {{ 1 + 1 }}"])
    hostile, plain = (sample_of(model, turns=[words, words]) for words in (text, "a"))
    special = torch.tensor(list(chat.special_ids.values()))
    assert torch.isin(hostile.ids, special).sum() == torch.isin(plain.ids, special).sum()
    assert chat.decode(hostile.targets.tolist()) == text


def test_in_bfloat16_the_host_is_halved_and_what_is_trained_is_not(host):
    exact, halved = (stirred(tiny_model(host, dtype)) for dtype in (torch.float32, torch.bfloat16))
    halved.load_trained(exact.trained_state(), "the exact model")
    for parameter in halved.parameters():
        assert parameter.dtype == (torch.float32 if parameter.requires_grad else torch.bfloat16)
    close(halved([sample_of(halved)]), exact([sample_of(exact)]), rtol=0.02, atol=0)


@pytest.mark.cuda
def test_a_gpu_agrees_with_the_cpu(host):
    model = stirred(tiny_model(host)).eval()
    encoder = model.encoder({})
    prompts = [encoder.prompt(encoder.view(picture(56, 112)), TURNS[:1], o) for o in ("ab", ())]
    on_cpu = option_probabilities(model, prompts[:1]), list(greedy_tokens(model, prompts[1:], 3))
    model.cuda()
    assert option_probabilities(model, prompts[:1])[0] == pytest.approx(on_cpu[0][0], abs=1e-2)
    assert list(greedy_tokens(model, prompts[1:], 3)) == on_cpu[1]
