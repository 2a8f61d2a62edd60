"""How often a network's likeliest legal moves include the one that was played."""

import numpy as np
import torch

from levelcast.networks.module import Network
from levelcast.training.batches import Batch, Batches


def hits(logits: np.ndarray, owners: np.ndarray, played: np.ndarray) -> np.ndarray:
    """Each state's chance of a hit with the best move, the best three and a random move, (3, n).

    Moves with equal logits count as being in a random order, so a network that says nothing
    scores exactly the random baseline.
    """
    of_played = logits[played][owners]
    better = np.bincount(owners, logits > of_played)
    tied = np.bincount(owners, logits == of_played)
    top1, top3 = (np.clip((top - better) / np.maximum(tied, 1), 0, tied > 0) for top in (1, 3))
    return np.stack([top1, top3, 1 / np.bincount(owners)])


def hits_of(scores: torch.Tensor, batch: Batch) -> np.ndarray:
    logits = scores[batch.owners, batch.classes].float()
    return hits(*(each.cpu().numpy() for each in (logits, batch.owners, batch.played)))


def accuracy(network: Network, batches: Batches) -> dict[str, float]:
    network.eval()
    with torch.inference_mode():
        sums = sum(hits_of(network(*batch.inputs), batch).sum(axis=1) for batch in batches)
    return _means(np.asarray(sums), len(batches.data))


def summarise(every: np.ndarray) -> dict[str, float]:
    """From the `hits` of all the states."""
    return _means(every.sum(axis=1), every.shape[1])


def _means(sums: np.ndarray, moves: int) -> dict[str, float]:
    top1, top3, random = (sums / moves).tolist()
    return {"top1": top1, "top3": top3, "random": random, "moves": moves}
