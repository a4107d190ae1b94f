import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teachlib.notebook.declared import Parameter
from teachlib.notebook.parameters import PARAMETERS, ParameterError, check_parameters


def check(**values):
    return check_parameters(values, [Parameter(name) for name in values if name != "In"])


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("betas", "[0.1,0.2]", [0.1, 0.2]),
        ("betas", "0.1, 0.2", [0.1, 0.2]),
        ("betas", "0.1 1e-3", [0.1, 0.001]),
        ("betas", "(0,1)", [0.0, 1.0]),
        ("betas", "0,0.5", [0.0, 0.5]),
        ("betas", 0.3, [0.3]),
        ("betas", ["1e-3", 2], [0.001, 2.0]),
        ("betas", np.array([0.5, 1]), [0.5, 1.0]),
        ("seeds", "[5]", [5]),
        ("seeds", "11,26,90", [11, 26, 90]),
        ("seeds", "0,1,2", [0, 1, 2]),
        ("seeds", range(2), [0, 1]),
        ("retrain", "false", False),
        ("retrain", "Yes", True),
        ("noise", "1e-3", 0.001),
        ("horizon", "1e3", 1000),
        ("horizon", 50.0, 50),
        ("n_agents", "20,000", 20_000),
        ("output_dir", "", None),
        ("output_dir", 2024, "2024"),
        ("base_rewards", "none", None),
        ("base_rewards", "[0.1, 0.1]", [0.1, 0.1]),
    ],
)
def test_what_people_type_is_understood_and_survives_a_rerun(name, typed, meant):
    value = check(**{name: typed})[name]
    assert repr(value) == repr(meant)
    assert check(**{name: value})[name] == meant


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("horizon", -5),
        ("horizon", 2.5),
        ("horizon", True),
        ("horizon", "long"),
        ("horizon", [200]),
        ("horizon", 10**400),
        ("noise", math.nan),
        ("noise", "nan"),
        ("noise", "0,1"),
        ("noise", None),
        ("betas", []),
        ("betas", "[]"),
        ("betas", "0,3"),
        ("betas", "1,5"),
        ("betas", "0,5 0.7"),
        ("base_rewards", "[0,5; 0,3; 0,9]"),
        ("base_rewards", "[0,5, 0,3]"),
        ("base_rewards", "0,5,0,3"),
        ("n_agents", "3.000"),
        ("betas", "0,17; 0,27"),
        ("betas", "[0.5, 0,3]"),
        ("seeds", "1,000"),
        ("betas", [0.1, math.inf]),
        ("betas", {"a": 1}),
        ("betas", [[0.1]]),
        ("epsilons", [0.1, 1.5]),
        ("seeds", [1, 1]),
        ("seeds", range(10**12)),
        ("retrain", "maybe"),
        ("device", "gpu"),
        ("output_dir", __file__),
        ("results_dir", None),
    ],
)
def test_bad_values_name_the_parameter_and_what_it_accepts(name, typed):
    with pytest.raises(ParameterError) as error:
        check(**{name: typed})
    assert str(error.value).startswith(f"{name} must be {PARAMETERS[name].accepts}, not ")


def test_sizes_that_are_fine_apart_are_refused_together():
    with pytest.raises(ParameterError, match="n_agents x horizon must be at most 100,000,000"):
        check(n_agents=1_000_000, horizon=1_000)


def test_every_problem_comes_in_one_message():
    history = ["horizon = 200\nnoise = 0", "# Parameters\nhorizn = 50\nnoise = -1\n"]
    with pytest.raises(ParameterError) as error:
        check(In=history, horizon=200, noise=-1)
    typo, value = str(error.value).splitlines()
    assert typo.startswith("horizn is not a parameter. Did you mean horizon?")
    assert value.startswith("noise must be")


@pytest.mark.parametrize(
    "later",
    [["# Parameters\nhorizon = 50"], ["horizon = 50"], ["horizon = 50", "oops(", "mine = 3"]],
)
def test_a_typo_is_forgotten_once_it_is_mended(later):
    history = ["horizon = 200", "# Parameters\nhorizn = 50", *later]
    assert check(In=history, horizon=50) == {"horizon": 50}


def test_papermills_own_names_are_no_typos():
    assert check(In=["# Parameters\nPAPERMILL_INPUT_PATH = 'a'"], seed=0) == {"seed": 0}


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from(sorted(PARAMETERS)),
    st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=8), st.lists),
)
def test_any_input_is_either_refused_by_name_or_read_for_good(name, typed):
    try:
        value = check(**{name: typed})
    except ParameterError as error:
        value = str(error)
    assert value.startswith(name) if isinstance(value, str) else check(**value) == value
