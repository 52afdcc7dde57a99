"""Random edits of a valid inventory. Each changes it in place, and returns what it did."""

DRIVERS = "default", "580.82.07", "580.105.08"
TYPES = "g6e.2xlarge", "g6.2xlarge", "g5.12xlarge"  # the last has four GPUs
SELECTORS = {"rack": "a"}, {"rack": "b"}, {"room": "1"}
# A setting that is left out stays as it was recorded, so each is always given.
PLAIN = {"labels": {}, "taints": [], "time_slicing": False, "mps": False, "driver": "default"}


def first_inventory(seed):
    return {
        "gpuready_pools": {
            "bought": {**PLAIN, "instance_type": TYPES[0], "replicas": 1},
            "racked": {**PLAIN, "node_selector": SELECTORS[0], "mps": 2 if seed % 3 == 0 else False},
        },
        "gpuready_operator": {"version": "26.3.3" if seed % 2 else "26.7.0", "channel": "stable"},
        "gpuready_driver": DRIVERS[1],
        "gpuready_cluster_policy": {"toolkit": {"enabled": True}},
        "gpuready_mig_strategy": "single",  # MPS needs it
        "gpuready_teams": {},
        "gpuready_replace": "never",
        "gpuready_max_gpus": 4,
    }


def _pools(inventory, having=None):
    present = {name: pool for name, pool in inventory["gpuready_pools"].items() if "state" not in pool}
    return {name: pool for name, pool in present.items() if not having or having in pool}


def _set(rng, inventory, settings, having=None):
    pools = _pools(inventory, having)
    if not pools:
        return add_pool(rng, inventory)
    name = rng.choice(sorted(pools))
    pools[name].update(settings)
    return f"{name}: {settings}"


def _new_name(inventory):
    return f"pool{len(inventory['gpuready_pools'])}"


def _remove(inventory, name):
    inventory["gpuready_pools"][name] = {"state": "absent"}
    inventory["gpuready_teams"] = {
        team: {"state": "absent"} if name in given.get("quota", {}) else given
        for team, given in inventory["gpuready_teams"].items()
    }


def add_pool(rng, inventory):
    if len(_pools(inventory)) > 2:
        return remove_pool(rng, inventory)
    name, nodes = _new_name(inventory), {"instance_type": rng.choice(TYPES[:2]), "replicas": 1}
    if not _pools(inventory, "node_selector"):
        nodes = {"node_selector": rng.choice(SELECTORS)}
    inventory["gpuready_pools"][name] = PLAIN | nodes
    return f"add {name}: {nodes}"


def remove_pool(rng, inventory):
    if len(_pools(inventory)) < 2:
        return add_pool(rng, inventory)
    name = rng.choice(sorted(_pools(inventory)))
    _remove(inventory, name)
    return f"remove {name}"


def rename_pool(rng, inventory):
    old, name = rng.choice(sorted(_pools(inventory))), _new_name(inventory)
    inventory["gpuready_pools"][name] = inventory["gpuready_pools"][old]
    _remove(inventory, old)
    return f"rename {old} to {name}"


def resize(rng, inventory):
    return _set(rng, inventory, {"replicas": rng.choice((0, 1, 1, 2, 2, 3))}, "instance_type")


def retype(rng, inventory):
    inventory["gpuready_replace"] = rng.choice(("never", "surge", "delete_first"))
    edit = _set(rng, inventory, {"instance_type": rng.choice(TYPES)}, "instance_type")
    return f"{edit}, replace {inventory['gpuready_replace']}"


def reselect(rng, inventory):
    return _set(rng, inventory, {"node_selector": rng.choice(SELECTORS)}, "node_selector")


def relabel(rng, inventory):
    return _set(rng, inventory, {"labels": rng.choice(({}, {"tier": "gold"}, {"owner": "ml", "tier": "tin"}))})


def taint(rng, inventory):
    return _set(rng, inventory, {"taints": rng.choice(([], ["team=ml:NoSchedule"], ["repair=due:NoExecute"]))})


def share(rng, inventory):
    sharing = rng.choice(({}, {"time_slicing": 2}, {"time_slicing": 4}, {"mps": 2}, {"mps": 4}))
    return _set(rng, inventory, {"time_slicing": False, "mps": False} | sharing)


def pin_pool(rng, inventory):
    return _set(rng, inventory, {"driver": rng.choice(DRIVERS)})


def pin(rng, inventory):
    inventory["gpuready_driver"] = rng.choice([each for each in DRIVERS if each != inventory["gpuready_driver"]])
    return f"driver {inventory['gpuready_driver']}"


def override(rng, inventory):
    env = [{"name": "SOME_SETTING", "value": str(rng.randrange(100))}]
    limits = {"limits": {"memory": f"{rng.randrange(4, 64)}Gi"}}
    settings = rng.choice(
        (
            {"driver": {"manager": {"env": env}}},
            {"driver": {"env": rng.choice((env, None))}},
            {"driver": {"resources": limits}},
            {"gdrcopy": {"enabled": rng.random() < 0.5}},
            {"daemonsets": {"labels": {"revision": env[0]["value"]}}},
            {"devicePlugin": {"resources": limits}},
            {"dcgmExporter": {"env": env}},
        )
    )
    inventory["gpuready_cluster_policy"] |= settings
    return f"policy {settings}"


def team(rng, inventory):
    name, pool = rng.choice(("research", "serving")), rng.choice(sorted(_pools(inventory)))
    inventory["gpuready_teams"][name] = {"quota": {pool: 1}, "queue": rng.random() < 0.5}
    return f"team {name}: {inventory['gpuready_teams'][name]}"


def ceiling(rng, inventory):
    inventory["gpuready_max_gpus"] = rng.randint(3, 7)
    return f"ceiling {inventory['gpuready_max_gpus']}"


def switch_off(rng, inventory):
    """Take the GPU stack off some nodes. No run can verify that, so this edit lasts for one step."""
    if rng.random() < 0.3:
        inventory["gpuready_cluster_policy"]["toolkit"] = {"enabled": False}
        return "no toolkit"
    return _set(rng, inventory, {"labels": {f"nvidia.com/gpu.deploy.{rng.choice(('operands', 'driver'))}": "false"}})


# edit: its weight
EDITS = {
    add_pool: 2,
    remove_pool: 2,
    rename_pool: 2,
    resize: 4,
    retype: 3,
    reselect: 2,
    relabel: 2,
    taint: 2,
    share: 4,
    pin_pool: 1,
    pin: 2,
    override: 3,
    team: 2,
    ceiling: 1,
    switch_off: 1,
}
