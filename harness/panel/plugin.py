"""What the panel adds to HMAS."""

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")
