package io.nvmeof.target.app.runtime;

import io.nvmeof.block.api.BlockDevice;

/** Lets a test serve a device that no model can describe. */
public final class OwnDevices {
    private OwnDevices() {}

    /** Makes it namespace 1 of a new subsystem. Close it after the target. */
    public static void offer(ManagedTarget target, String nqn, BlockDevice device) {
        target.onControlLoop(registry -> registry.addSubsystem(nqn, "serial").addNamespace(1, device));
    }
}
