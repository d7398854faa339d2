import pluggy

hookimpl = pluggy.HookimplMarker("hmas")
