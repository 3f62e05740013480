package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.congestion.Probe;
import io.nvmeof.rdma.fabric.topology.PortSpec;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.link.cable.Wire;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.function.Consumer;

/** The sending half of an Ethernet port: it queues, marks, obeys and sends pauses, and clocks frames onto a wire. */
final class EgressPort {
    /** The adapter or switch that a port is part of. */
    interface Owner {
        /** The packet takes no more room in the port's queues. */
        default void onDequeue(Packet packet) {}

        /** Follows {@link EgressPort#callWhenIdle}, once the wire is free or a pause has ended. */
        default void onIdle() {}

        /** The port is about to obey it. */
        default void onPfcFrame(Packet pfcFrame) {}
    }

    private final Agenda agenda;
    private final PacketPool pool;
    private final Cable cable;
    private final PortSpec spec;
    private final Owner owner;
    private final EgressQueues queues;
    private final PauseTimers pauses;
    private final Meter meter;
    private final Wire wire;
    private final Agenda.Alarm wireFree;
    private final double nsPerByte;
    private long freeNs;

    /** How much earlier than {@link #freeNs} the last frame really ended. The next one makes up for it. */
    private double spareNs;

    private boolean ownerWaits;
    private int prioritiesToAnnounce;
    private int prioritiesHeldBack;

    EgressPort(Agenda agenda, PacketPool pool, Cable cable, PortSpec spec, Owner owner) {
        this.agenda = agenda;
        this.pool = pool;
        this.cable = cable;
        this.spec = spec;
        this.owner = owner;
        nsPerByte = cable.spec().nsPerByte();
        queues = new EgressQueues(spec.qos());
        pauses = new PauseTimers(agenda, spec.pfc().watchdogNs(), this::transmit, this::discardQueue);
        meter = new Meter(pauses, queues);
        wire = new Wire(agenda, cable, meter::countDrop);
        wireFree = agenda.newAlarm(this::transmit);
    }

    Cable cable() {
        return cable;
    }

    PortSpec spec() {
        return spec;
    }

    Meter meter() {
        return meter;
    }

    void leadTo(Consumer<Packet> receiver) {
        wire.leadTo(receiver);
    }

    /** For a far end that may be in another district. */
    void leadTo(EgressPort farPort, Consumer<Packet> receiver) {
        wire.arriveOn(farPort.agenda);
        leadTo(receiver);
    }

    long queuedBytes(int priority) {
        return queues.bytes(priority);
    }

    /** Whether a packet of this priority would leave at once. */
    boolean isIdleFor(int priority) {
        return agenda.nowNs() >= freeNs && !Ethernet.includes(pauses.pausedPriorities(), priority);
    }

    boolean isSending() {
        return agenda.nowNs() < freeNs;
    }

    void callWhenIdle() {
        ownerWaits = true;
        if (agenda.nowNs() < freeNs) {
            awaitWire();
        }
    }

    /** Copies a device's frame into the fabric, and sends it when its turn comes. */
    void offer(Frame frame, Framing framing, int priority) {
        Packet packet = pool.copyOf(frame, framing);
        if (packet == null) {
            meter.countDrop(DropCause.MODEL_MEMORY);
            return;
        }
        packet.priority = priority;
        offer(packet);
    }

    void offer(Packet packet) {
        if (packet.networkBytes > cable.spec().mtuBytes()) {
            owner.onDequeue(packet);
            drop(packet, DropCause.OVER_MTU);
        } else {
            queues.add(packet);
            transmit();
        }
    }

    void drop(Packet packet, DropCause cause) {
        meter.countDrop(cause);
        packet.drop(cause);
    }

    /** Tells the other end to hold back a priority, or to go on, ahead of everything that waits. */
    void announce(int priority, boolean holdBack) {
        int bit = 1 << priority;
        prioritiesToAnnounce |= bit;
        prioritiesHeldBack = holdBack ? prioritiesHeldBack | bit : prioritiesHeldBack & ~bit;
        transmit();
    }

    /** Takes a PFC frame from the other end. It binds only the priorities that are lossless here too. */
    void obey(Packet pfcFrame) {
        owner.onPfcFrame(pfcFrame);
        int priorities = pfcFrame.pfcPriorities & spec.pfc().priorities();
        for (int left = priorities; left != 0; left &= left - 1) {
            int priority = Integer.numberOfTrailingZeros(left);
            if (Ethernet.includes(pfcFrame.pausedPriorities, priority)) {
                pauses.pause(priority, cable.spec().pauseNs(pfcFrame.quanta));
            } else {
                pauses.resume(priority);
            }
        }
        pfcFrame.release();
    }

    private void transmit() {
        if (agenda.nowNs() >= freeNs) {
            if (prioritiesToAnnounce != 0) {
                sendPfcFrame();
            } else {
                sendQueued();
            }
        }
        if (ownerWaits || prioritiesToAnnounce != 0 || (queues.waitingPriorities() & ~pauses.pausedPriorities()) != 0) {
            awaitWire();
        }
    }

    private void awaitWire() {
        if (!wireFree.isSet()) {
            wireFree.setFor(freeNs);
        }
    }

    private void sendPfcFrame() {
        Packet packet = pool.take(0);
        if (packet == null) {
            meter.countDrop(DropCause.MODEL_MEMORY);
        } else {
            packet.becomePfcFrame(
                    prioritiesToAnnounce, prioritiesHeldBack, spec.pfc().quanta());
            meter.pauseFrames++;
            if ((prioritiesToAnnounce & prioritiesHeldBack) != 0) {
                meter.pausesSent++;
            }
            serialize(packet);
        }
        prioritiesToAnnounce = 0;
    }

    private void sendQueued() {
        int priority = queues.pick(pauses.pausedPriorities());
        if (priority == EgressQueues.NONE) {
            if (ownerWaits) {
                ownerWaits = false;
                owner.onIdle();
            }
            return;
        }
        Packet packet = queues.remove(priority);
        if (packet.isMarkable() && spec.ecn().get(priority).marks(queues.bytes(priority), cable.random())) {
            packet.mark();
            meter.marks++;
        }
        if (packet.hops != null && owner instanceof Switch) {
            packet.hops.add(new Probe.Hop(
                    this,
                    agenda.nowNs(),
                    meter.wireBytes,
                    queues.bytes(priority),
                    cable.spec().bitsPerSecond()));
        }
        meter.countDeparture();
        owner.onDequeue(packet);
        serialize(packet);
    }

    private void serialize(Packet packet) {
        long nowNs = agenda.nowNs();
        int wireBytes = packet.frameBytes + Ethernet.SPACING_BYTES;
        double exactNs = wireBytes * nsPerByte - (nowNs == freeNs ? spareNs : 0);
        long wholeNs = (long) Math.ceil(exactNs);
        spareNs = wholeNs - exactNs;
        freeNs = nowNs + wholeNs;
        meter.wireBytes += wireBytes;
        wire.carry(packet, freeNs);
    }

    private void discardQueue(int priority) {
        while (queues.bytes(priority) > 0) {
            Packet packet = queues.remove(priority);
            owner.onDequeue(packet);
            drop(packet, DropCause.WATCHDOG);
        }
    }
}
