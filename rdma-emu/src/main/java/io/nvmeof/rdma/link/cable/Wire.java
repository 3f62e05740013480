package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.loop.Agenda;
import java.util.function.Consumer;

/** One direction of a cable: the frames in flight. */
public final class Wire {
    private final PacketQueue inFlight = new PacketQueue();

    private final Cable cable;
    private final Consumer<DropCause> onDrop;

    /** Frames that stay in order share one alarm, and so allocate nothing. */
    private final boolean keepsOrder;

    private Consumer<Packet> farEnd = Packet::release;

    /** That of the far end. */
    private Agenda agenda;

    private Agenda.Alarm arrival;
    private long lastArrivalNs;

    public Wire(Agenda agenda, Cable cable, Consumer<DropCause> onDrop) {
        this.agenda = agenda;
        this.cable = cable;
        this.onDrop = onDrop;
        keepsOrder = cable.spec().keepsOrder();
        arrival = agenda.newAlarm(this::deliver);
    }

    public Cable cable() {
        return cable;
    }

    public void leadTo(Consumer<Packet> receiver) {
        farEnd = receiver;
    }

    /** Frames arrive on another agenda, which has the same clock. Call it before the first. */
    public void arriveOn(Agenda district) {
        agenda = district;
        arrival = district.newAlarm(this::deliver);
    }

    /** Takes a frame whose first bit leaves now, and whose last leaves then. */
    public void carry(Packet packet, long sentNs) {
        DropCause fate = cable.pickFate(packet.frameBytes, agenda.nowNs());
        if (fate != null) {
            onDrop.accept(fate);
            packet.drop(fate);
            return;
        }
        long arrivalNs = sentNs + cable.pickDelayNs();
        if (!keepsOrder) {
            agenda.newAlarm(() -> arrive(packet)).setFor(arrivalNs);
            return;
        }
        lastArrivalNs = Math.max(lastArrivalNs, arrivalNs);
        packet.arrivalNs = lastArrivalNs;
        if (inFlight.isEmpty()) {
            arrival.setFor(lastArrivalNs);
        }
        inFlight.add(packet);
    }

    private void deliver() {
        Packet packet = inFlight.remove();
        if (!inFlight.isEmpty()) {
            arrival.setFor(inFlight.first().arrivalNs);
        }
        arrive(packet);
    }

    private void arrive(Packet packet) {
        if (cable.isUp(agenda.nowNs())) {
            farEnd.accept(packet);
        } else {
            onDrop.accept(DropCause.LINK_DOWN);
            packet.drop(DropCause.LINK_DOWN);
        }
    }
}
