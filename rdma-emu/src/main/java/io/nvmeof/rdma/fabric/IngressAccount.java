package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.loop.Agenda;

/** What one port has brought into a switch at one lossless priority. It pauses the sender when that is too much. */
final class IngressAccount {
    private final Agenda agenda;
    private final EgressPort port;
    private final int priority;
    private final Pfc.Thresholds thresholds;
    private final SharedBuffer shared;
    private final long headroomLimitBytes;
    private final long refreshNs;

    /** Set for as long as the sender is to stay paused. */
    private final Agenda.Alarm refresh;

    private long sharedBytes;
    private long headroomBytes;

    IngressAccount(Agenda agenda, EgressPort port, int priority, Pfc pfc, SharedBuffer shared) {
        this.agenda = agenda;
        this.port = port;
        this.priority = priority;
        thresholds = pfc.thresholds();
        this.shared = shared;
        headroomLimitBytes = pfc.headroomBytesFor(port.cable().spec());
        refreshNs = refreshNs(pfc, port.cable().spec());
        refresh = agenda.newAlarm(this::pauseSender);
    }

    /** Half of the pause, but never so often that PFC frames alone would fill the wire. */
    static long refreshNs(Pfc pfc, CableSpec cable) {
        return Math.max(cable.pauseNs(pfc.quanta()) / 2, cable.pauseNs(2));
    }

    boolean tryAdmit(int bytes) {
        if (!refresh.isSet()) {
            if (!thresholds.pausesAt(sharedBytes + bytes, shared.freeBytes()) && shared.tryTake(bytes)) {
                sharedBytes += bytes;
                return true;
            }
            // With nothing held, no departure would ever end the pause.
            if (sharedBytes > 0 || bytes <= headroomLimitBytes) {
                pauseSender();
            }
        }
        if (headroomBytes + bytes > headroomLimitBytes) {
            return false;
        }
        headroomBytes += bytes;
        return true;
    }

    /** Headroom is given back first, since the sender may not resume until all of it is free. */
    void release(int bytes) {
        long fromHeadroom = Math.min(bytes, headroomBytes);
        headroomBytes -= fromHeadroom;
        sharedBytes -= bytes - fromHeadroom;
        shared.give(bytes - fromHeadroom);
        if (refresh.isSet() && headroomBytes == 0 && thresholds.resumesAt(sharedBytes, shared.freeBytes())) {
            refresh.cancel();
            port.announce(priority, false);
        }
    }

    private void pauseSender() {
        refresh.setFor(agenda.nowNs() + refreshNs);
        port.announce(priority, true);
    }
}
