package io.nvmeof.target.lab.scenario;

import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.engine.DeviceOptions;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.fabric.Fabric;
import io.nvmeof.rdma.verbs.RdmaDevice;
import java.util.SplittableRandom;

/** The RDMA device of one host or target, plugged into the fabric. */
final class Station {
    private final RdmaDevice device;
    private final ConnectionManager connections;

    Station(Fabric.Attachment attachment, Adapter adapter, SplittableRandom random, RateWatch rates) {
        CongestionControl control = adapter.options().congestionControl();
        DeviceOptions options = adapter.options()
                .withSeed(random.nextLong())
                .withCongestionControl(control == null ? null : rates.watch(control));
        device = SoftDevice.open(attachment.loop(), attachment.link(), options);
        connections = new ConnectionManager(device, random.split());
    }

    RdmaDevice device() {
        return device;
    }

    ConnectionManager connections() {
        return connections;
    }

    /** Fails whatever is under way, and has the loop notice. */
    void unplug() {
        device.loop().execute(device::close);
    }
}
