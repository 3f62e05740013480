package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.loop.Agenda;
import java.util.function.Consumer;

/** One direction of a cable: the frames in flight, in order. */
public final class Wire {
    private final PacketQueue inFlight = new PacketQueue();
    private final Agenda agenda;
    private final Agenda.Alarm arrival;
    private final Cable cable;
    private final Consumer<DropCause> onDrop;
    private Consumer<Packet> farEnd = Packet::release;
    private long lastArrivalNs;

    public Wire(Agenda agenda, Cable cable, Consumer<DropCause> onDrop) {
        this.agenda = agenda;
        this.cable = cable;
        this.onDrop = onDrop;
        arrival = agenda.newAlarm(this::deliver);
    }

    public void leadTo(Consumer<Packet> receiver) {
        farEnd = receiver;
    }

    /** Takes a frame whose first bit leaves now, and whose last leaves then. */
    public void carry(Packet packet, long sentNs) {
        DropCause fate = cable.pickFate(packet.frameBytes, agenda.nowNs());
        if (fate != null) {
            onDrop.accept(fate);
            packet.release();
            return;
        }
        lastArrivalNs = Math.max(lastArrivalNs, sentNs + cable.pickDelayNs());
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
        if (cable.isUp(agenda.nowNs())) {
            farEnd.accept(packet);
        } else {
            onDrop.accept(DropCause.LINK_DOWN);
            packet.release();
        }
    }
}
