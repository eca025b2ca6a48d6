"""Where the arguments of `fit` go, with scikit-learn's metadata routing and without.

Without routing, and for any request that is unset, ``step__name`` goes to that step of a pipeline,
and every other name to the last step.
"""

import inspect
from collections.abc import Iterable
from typing import Any

from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import metadata_routing as routing

from .._core.warnings import warn


def is_routing() -> bool:
    """Pipelines route from scikit-learn 1.4, which also brought `consumes`."""
    return get_config()["enable_metadata_routing"] and hasattr(routing.MetadataRouter, "consumes")


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def routing_of(model: Any) -> Any:
    """An estimator that knows nothing of routing, as CatBoost's, asks for all that it can take."""
    if isinstance(model, Pipeline) and not hasattr(last_step(model), "get_metadata_routing"):
        return router_to("fit", own=model, last=routing_of(last_step(model)))
    if hasattr(model, "get_metadata_routing"):
        return routing.get_routing_for_object(model)
    request = routing.MetadataRequest(owner=type(model).__name__)
    for name in list(inspect.signature(model.fit).parameters)[2:]:
        request.fit.add_request(param=name, alias=True)
    return request


def router_to(method: str, router: Any = None, **children: Any) -> Any:
    """A router whose `fit` calls `method` of the children."""
    mapping = routing.MethodMapping().add(caller="fit", callee=method)
    router = router or routing.MetadataRouter(owner="ThresholdClassifier")
    return router.add(method_mapping=mapping, **children)


def settle_requests(model: Any, keys: Iterable[str]) -> Any:
    """Set the unset requests for `keys`, in `model` and all that it holds."""
    last = last_step(model)
    in_last = {id(part) for part in _parts(last).values() if part is last or is_classifier(part)}
    for key in sorted(keys, key=lambda key: "__" not in key):
        path, _, name = key.rpartition("__")
        for own_path, part in _parts(model).items():
            request = routing.get_routing_for_object(part)
            # A part that passes the argument on may use it too, as CalibratedClassifierCV does.
            request = getattr(request, "_self_request", request)
            is_unset = hasattr(request, "fit") and request.fit.requests.get(name, False) is None
            if is_unset and path in ("", own_path):
                part.set_fit_request(**{name: key if path else id(part) in in_last})
    return model


def _parts(model: Any) -> dict[str, Any]:
    named = {"": model} | model.get_params()
    return {path: part for path, part in named.items() if hasattr(type(part), "get_params")}


def for_splitter(splitter: Any, params: dict[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """The arguments of its `split`, and their names in `params`."""
    if not (is_routing() and hasattr(splitter, "get_metadata_routing")):
        return {"groups": params.get("groups")}, {"groups"}
    taken = routing.get_routing_for_object(splitter).consumes("split", params)
    return routed(splitter, "split", {key: params[key] for key in taken}), taken


def for_estimator(model: Any, params: dict[str, Any], others_take: set[str]) -> dict[str, Any]:
    """`params` as the `fit` of `model` takes them. `model` must be a copy of the user's."""
    if not is_routing():
        params = {key: value for key, value in params.items() if key != "groups"}
        if "sample_weight" in params and not _takes_weights(model):
            del params["sample_weight"]
        return {_with_steps(model, key): value for key, value in params.items()}
    request = routing_of(settle_requests(model, params))
    unwanted = (others_take | {"sample_weight", "groups"}) - request.consumes("fit", params)
    if "sample_weight" in params.keys() & unwanted:
        _takes_weights(model)
    return routed(request, "fit", {key: v for key, v in params.items() if key not in unwanted})


def routed(child: Any, method: str, params: dict[str, Any]) -> dict[str, Any]:
    """`params` under the names that the child's method has for them."""
    found = routing.process_routing(router_to(method, child=child), "fit", **params)
    return dict(found["child"][method])


def _takes_weights(model: Any) -> bool:
    """Warns if it does not."""
    step = last_step(model)
    parameters = inspect.signature(step.fit).parameters.values()
    if any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        return True
    warn(
        f"{type(step).__name__} takes no sample_weight, so the weights count only in choosing the "
        "threshold."
    )
    return False


def _with_steps(model: Any, key: str) -> str:
    if not isinstance(model, Pipeline):
        return key
    step, _, name = key.partition("__")
    if not (name and step in model.named_steps):
        step, name = model.steps[-1][0], key
    return f"{step}__{_with_steps(model.named_steps[step], name)}"
