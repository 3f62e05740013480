package io.nvmeof.target.runtime;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.command.CommandSet;
import io.nvmeof.target.control.Identities;
import io.nvmeof.target.control.NamespaceOptions;
import io.nvmeof.target.control.Registry;
import io.nvmeof.target.control.Subsystem;
import io.nvmeof.target.core.CapsuleProcessor;
import io.nvmeof.target.core.Limits;
import io.nvmeof.target.core.Port;
import io.nvmeof.target.core.QueueQuota;
import io.nvmeof.target.fault.inject.FaultPlan;
import io.nvmeof.target.spec.Endpoint;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/** What all of a target's reactors share. It is made on the control loop. */
final class ControlPlane {
    private final Registry registry;
    private final CommandSet commands;
    private final QueueQuota quota;
    private final AtomicInteger lastPortId = new AtomicInteger();

    ControlPlane(Loop loop, Limits limits, Executor blockingWork) {
        registry = new Registry(loop, limits, blockingWork);
        commands = new CommandSet(registry);
        quota = new QueueQuota(limits);
    }

    /** Call it on that reactor. */
    CapsuleProcessor newProcessor(Loop reactor, int index, int reactorCount) {
        return new CapsuleProcessor(
                reactor, index, registry.limits().forOneOf(reactorCount), quota, commands::handlerFor);
    }

    /** Any thread may call it. */
    Port newPort(Endpoint endpoint) {
        return new Port(lastPortId.incrementAndGet(), endpoint, false);
    }

    /** Call it on the control loop. */
    void announce(Port port) {
        registry.addPort(port);
    }

    /** Call it on the control loop. */
    void addSubsystem(String nqn, List<BlockDevice> devices) {
        if (devices.isEmpty()) {
            throw new IllegalArgumentException("a subsystem needs at least one block device");
        }
        Subsystem subsystem =
                registry.addSubsystem(nqn, Identities.serial(devices.getFirst().identity()));
        for (int i = 0; i < devices.size(); i++) {
            subsystem.addNamespace(devices.get(i), NamespaceOptions.of(i + 1, devices.get(i)));
        }
    }

    QueueQuota quota() {
        return quota;
    }

    FaultPlan faults() {
        return commands.faults();
    }

    Registry registry() {
        return registry;
    }
}
