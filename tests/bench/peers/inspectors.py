"""anomalib's PatchCore and PaDiM with ResNet-18, for tests/bench/inspection.py. It prints JSON.

    inspectors.py fit NAME FOLDER FILE     learns FOLDER/train into FILE, and scores FOLDER/test
    inspectors.py time NAME FOLDER FILE    times parts one by one, from decoded pixels to the score

All settings are anomalib's defaults, but that PatchCore keeps 1% of its patches and not 10%, which
makes it several times as fast. They are picked farthest first, as anomalib does, but in batches:
its own loop takes a third of a second for each."""

import json
import pathlib
import statistics
import sys
import time

import anomalib.models
import torch
from sklearn.metrics import roc_auc_score
from torchvision.io import decode_image

CORESET = 0.01
N_CANDIDATES = 2048
N_TIMED = 16


def read(folder):
    return {path.name: decode_image(path, "RGB") for path in sorted((folder / "images").iterdir())}


def infer(peer, pixels):
    transform, model = peer
    return model(transform(pixels[None].float() / 255))


def pick_farthest(patches, count):
    """A batch ends when a patch that is not among its candidates may be the farthest."""
    picked, fresh, least = [], [0], torch.full([len(patches)], torch.inf)
    while len(picked := picked + fresh) < count:
        least = least.minimum(torch.cat([torch.cdist(some, patches[fresh]).amin(1)
                                         for some in patches.split(N_CANDIDATES)]))
        own, candidates = least.topk(N_CANDIDATES)
        bound, fresh = own[-1], []
        between = torch.cdist(patches[candidates], patches[candidates])
        while own[best := own.argmax()] >= bound and len(picked) + len(fresh) < count:
            fresh.append(candidates[best].item())
            own = own.minimum(between[best])
    return patches[picked]


def fit(name, folder, path):
    torch.manual_seed(0)
    module = getattr(anomalib.models, name)(backbone="resnet18")
    peer = module.pre_processor.transform, module.model.train()
    for pixels in read(folder / "train").values():
        infer(peer, pixels)
    if name == "Patchcore":
        patches = torch.vstack(module.model.embedding_store)
        module.model.embedding_store.clear()
        module.model.memory_bank = pick_farthest(patches, int(CORESET * len(patches)))
    else:
        module.model.fit()
    module.model.eval()
    torch.save(peer, path)
    parts = read(folder / "test")
    scores = [infer(peer, pixels).pred_score.item() for pixels in parts.values()]
    return {"version": anomalib.__version__,
            "auroc": roc_auc_score([part.startswith("bad") for part in parts], scores)}


def time_parts(name, folder, path):
    peer, times = torch.load(path, weights_only=False), []
    for pixels in list(read(folder / "test").values())[:N_TIMED]:
        start = time.perf_counter()
        infer(peer, pixels)
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times)}


if __name__ == "__main__":
    command, name, folder, path = sys.argv[1:]
    work = {"fit": fit, "time": time_parts}[command]
    with torch.no_grad():
        print(json.dumps(work(name, pathlib.Path(folder), path)))
