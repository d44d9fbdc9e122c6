"""JWHMSC written out plainly, with samples as columns and dense matrices throughout.

It shares no code with the package. Tests compare results with it, and benchmarks compare speed.
"""

import numpy as np
from scipy.linalg import solve_sylvester
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances


def shrink_slice(matrix, thresholds):
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return (left * np.maximum(values - thresholds, 0)) @ right


def shrink_tensor(stack, thresholds):
    """The rotated tensor T[j, v, i] = Z_v[i, j], transformed along i."""
    spectrum = np.fft.fft(np.transpose(stack, (2, 0, 1)), axis=2)
    for frequency in range(spectrum.shape[2]):
        spectrum[:, :, frequency] = shrink_slice(spectrum[:, :, frequency], thresholds)
    return np.transpose(np.fft.ifft(spectrum, axis=2).real, (1, 2, 0))


def hyper_laplacian(columns, size, distance=cdist):
    n = columns.shape[1]
    distances = distance(columns.T, columns.T)
    members = np.argsort(distances - np.eye(n), axis=1)[:, :size]
    near = np.take_along_axis(distances, members, axis=1)
    weights = np.exp(-(near**2) / max(near.mean() ** 2, 1e-24)).sum(axis=1)
    incidence = np.zeros((n, n))
    incidence[members, np.arange(n)[:, None]] = 1
    return np.diag(incidence @ weights) - (incidence * weights / size) @ incidence.T


def shrink_columns(blocks, threshold):
    lengths = np.linalg.norm(np.vstack(blocks), axis=0)
    return [block * np.maximum(0, 1 - threshold / np.maximum(lengths, 1e-300)) for block in blocks]


def row_order_admm(views, lambda1, lambda2, thresholds, size=3, iterations=200, tolerance=1e-7):
    """The published iteration. The constant inverse is formed once, as any careful script would."""
    X = [view / np.maximum(np.linalg.norm(view, axis=0), 1e-12) for view in views]
    n, each = X[0].shape[1], range(len(X))
    Z, Q, G, B, W = (np.zeros((len(X), n, n)) for _ in range(5))
    E, Y = [0 * x for x in X], [0 * x for x in X]
    inverses, mu = [np.linalg.inv(x.T @ x + 2 * np.eye(n)) for x in X], 1e-4
    for _ in range(iterations):
        L = [hyper_laplacian((abs(z) + abs(z).T) / 2, size, euclidean_distances) if z.any() else 0 * z for z in Z]
        for v in each:
            Z[v] = inverses[v] @ (X[v].T @ (X[v] - E[v] + Y[v] / mu) + Q[v] + G[v] + (B[v] - W[v]) / mu)
        misfit = [X[v] - X[v] @ Z[v] for v in each]
        E = shrink_columns([misfit[v] + Y[v] / mu for v in each], lambda1 / mu)
        for v in each:
            Q[v] = np.linalg.solve(2 * lambda2 * L[v] + mu * np.eye(n), (mu * Z[v] - B[v]).T).T
        G = shrink_tensor(Z + W / mu, thresholds / mu)
        Y = [Y[v] + mu * (misfit[v] - E[v]) for v in each]
        B, W, mu = B + mu * (Q - Z), W + mu * (Z - G), min(2 * mu, 1e11)
        if max(abs(Z - G).max(), *(np.linalg.norm(misfit[v] - E[v], axis=0).max() for v in each)) < tolerance:
            break
    return Z


def spectral_clusters(Z, n_clusters):
    S = sum(abs(z) + abs(z).T for z in Z)
    scale = S.sum(axis=1) ** -0.5
    vectors = np.linalg.eigh(S * scale * scale[:, None])[1][:, -n_clusters:]
    return KMeans(n_clusters, n_init=20, random_state=0).fit_predict(vectors / np.linalg.norm(vectors, axis=1)[:, None])


def graph_objective(C, X, Phi, L, lambda1, lambda2, thresholds):
    """The order-free objective at Z_v = C_v Phi'."""
    Z = [c @ Phi.T for c in C]
    error = np.linalg.norm(np.vstack([x - x @ z for x, z in zip(X, Z, strict=True)]), axis=0).sum()
    roughness = sum(np.trace(z @ laplacian @ z.T) for z, laplacian in zip(Z, L, strict=True))
    tensor = sum(thresholds @ np.linalg.svd(C[:, :, f].T, compute_uv=False) for f in range(Phi.shape[1]))
    return lambda1 * error + lambda2 * roughness + tensor


def graph_admm(X, Phi, L, lambda1, lambda2, thresholds, mu, iterations):
    (n, r), each = Phi.shape, range(len(X))
    C, G, W = (np.zeros((len(X), n, r)) for _ in range(3))
    E, Y = [0 * x for x in X], [0 * x for x in X]
    for _ in range(iterations):
        for v in each:
            right = X[v].T @ (X[v] - E[v] + Y[v] / mu) @ Phi + G[v] - W[v] / mu
            C[v] = solve_sylvester(X[v].T @ X[v] + np.eye(n), 2 * lambda2 / mu * Phi.T @ L[v] @ Phi, right)
        misfit = [X[v] - X[v] @ C[v] @ Phi.T for v in each]
        E = shrink_columns([misfit[v] + Y[v] / mu for v in each], lambda1 / mu)
        for f in range(r):
            G[:, :, f] = shrink_slice((C + W / mu)[:, :, f].T, thresholds / mu).T
        Y = [Y[v] + mu * (misfit[v] - E[v]) for v in each]
        W, mu = W + mu * (C - G), 2 * mu
    return C
