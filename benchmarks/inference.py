"""The Kalman smoother and EM, beside statsmodels, dynamax and pykalman."""

from functools import cache, partial

import jax
import numpy as np
from dynamax.linear_gaussian_ssm import LinearGaussianSSM, lgssm_smoother
from pykalman import KalmanFilter
from scipy.linalg import solve_discrete_lyapunov

import dtcore as dt
from benchmarks.harness import Job
from benchmarks.textures import ORDER, VIDEOS
from tests.oracles.kalman import by_statsmodels, random_problem

jax.config.update("jax_enable_x64", True)
STATES, OUTPUTS, ITERATIONS = 10, 20, 5
DYNAMAX = LinearGaussianSSM(STATES, OUTPUTS, has_dynamics_bias=False)


def problems(missing):
    make = partial(random_problem, 0, STATES, OUTPUTS, missing=missing)
    return {
        f"10 states, 20 outputs, {length:,} steps": partial(make, length=length)
        for length in (2000, 20_000)
    }


def dynamax_model(A, C, Q, R):
    first = {"initial_mean": np.zeros(STATES), "initial_covariance": solve_discrete_lyapunov(A, Q)}
    dynamics = {"dynamics_weights": A, "dynamics_covariance": Q}
    return DYNAMAX.initialize(**first, **dynamics, emission_weights=C, emission_covariance=R)


def pykalman_model(A, C, Q, R):
    return KalmanFilter(A, C, Q, R, initial_state_covariance=solve_discrete_lyapunov(A, Q))


compiled_smoother = jax.jit(lgssm_smoother)
SMOOTHERS = {
    # Its default tolerance lets it, too, stop updating a settled covariance.
    "statsmodels": lambda data: by_statsmodels(*data, tolerance=1e-19).smoothed_state.T,
    "dynamax, compiled": lambda data: np.asarray(
        compiled_smoother(dynamax_model(*data[1:])[0], data[0]).smoothed_means
    ),
    "pykalman": lambda data: pykalman_model(*data[1:]).smooth(data[0])[0],
}


def em_start(length):
    """A track, and the paper's closed form as the model to start from."""
    y = random_problem(0, STATES, OUTPUTS, length)[0]
    y -= y.mean(axis=0)
    start = dt.fit_texture(y, STATES)
    return y, start, (start.A, start.C, start.Q, np.diag(start.R))


@cache
def compiled_em_step():
    properties = DYNAMAX.initialize()[1]

    def step(parameters, y):
        statistics, _ = jax.vmap(partial(DYNAMAX.e_step, parameters))(y[None])
        return DYNAMAX.m_step(parameters, properties, statistics, None)[0]

    return jax.jit(step)


def em_by_dynamax(data):
    parameters = dynamax_model(*data[2])[0]
    for _ in range(ITERATIONS):
        parameters = compiled_em_step()(parameters, data[0])
    return np.asarray(parameters.dynamics.weights)


def em_by_pykalman(data):
    learn = [
        f"{part}_{what}"
        for part in ("transition", "observation")
        for what in ("matrices", "covariance")
    ]
    return (
        pykalman_model(*data[2]).em(data[0], n_iter=ITERATIONS, em_vars=learn).transition_matrices
    )


def same_poles(_, ours, theirs):
    return np.allclose(
        *(np.sort(np.abs(np.linalg.eigvals(A))) for A in (ours.A, theirs)), atol=0.05
    )


def fitted(make_video):
    video = make_video()
    return video, dt.fit_texture(video, ORDER)


def same_states(_, ours, theirs):
    return np.allclose(ours.states, theirs, atol=1e-6)


JOBS = [
    Job(
        name="Kalman smoother",
        inputs=problems(0),
        ours=lambda data: dt.kalman_smoother(*data),
        peers=SMOOTHERS,
        agree=same_states,
        at_least=10,
        aim=25,
    ),
    Job(
        name="Kalman smoother, a tenth of the values missing",
        inputs=problems(0.1),
        ours=lambda data: dt.kalman_smoother(*data),
        # dynamax takes no missing values, and pykalman drops every step that has one.
        peers={"statsmodels": SMOOTHERS["statsmodels"]},
        agree=same_states,
        at_least=0.3,
        aim=1,
    ),
    Job(
        name=f"EM, {ITERATIONS} iterations",
        inputs={"10 states, 20 outputs, 2,000 steps": partial(em_start, 2000)},
        ours=lambda data: dt.refine(data[1], data[0], ITERATIONS, tolerance=0),
        peers={"dynamax, compiled": em_by_dynamax, "pykalman": em_by_pykalman},
        agree=same_poles,
        at_least=5,
        aim=20,
    ),
    Job(
        name="Smooth a video",
        inputs={label: partial(fitted, make) for label, make in VIDEOS.items()},
        ours=lambda data: data[1].smooth(data[0]),
        peers={"our own fit of it": lambda data: dt.fit_texture(data[0], ORDER)},
        agree=lambda data, ours, fit: np.std(ours.outputs[0] - fit.reconstruct()[0]) < 2,
        at_least=None,
    ),
]
