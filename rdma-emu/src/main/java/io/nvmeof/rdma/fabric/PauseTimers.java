package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** The pauses that the other end has asked of a port, and the watchdog that limits them. */
final class PauseTimers {
    private final Agenda.Alarm[] expiries = new Agenda.Alarm[Ethernet.PRIORITIES];
    private final Agenda.Alarm[] watchdogs = new Agenda.Alarm[Ethernet.PRIORITIES];
    private final Agenda agenda;
    private final long watchdogNs;
    private final Runnable onResume;
    private final IntConsumer onStuck;
    private int pausedPriorities;
    private long pausedSinceNs;
    private long endedPausesNs;

    PauseTimers(Agenda agenda, long watchdogNs, Runnable onResume, IntConsumer onStuck) {
        this.agenda = agenda;
        this.watchdogNs = watchdogNs;
        this.onResume = onResume;
        this.onStuck = onStuck;
        Arrays.setAll(expiries, priority -> agenda.newAlarm(() -> resume(priority)));
        Arrays.setAll(watchdogs, priority -> agenda.newAlarm(() -> bark(priority)));
    }

    int pausedPriorities() {
        return pausedPriorities;
    }

    long pausedNs() {
        return endedPausesNs + (pausedPriorities == 0 ? 0 : agenda.nowNs() - pausedSinceNs);
    }

    void pause(int priority, long durationNs) {
        long nowNs = agenda.nowNs();
        if (pausedPriorities == 0) {
            pausedSinceNs = nowNs;
        }
        if (watchdogNs > 0 && !watchdogs[priority].isSet()) {
            watchdogs[priority].setFor(nowNs + watchdogNs);
        }
        pausedPriorities |= 1 << priority;
        expiries[priority].setFor(nowNs + durationNs);
    }

    void resume(int priority) {
        if (!Ethernet.includes(pausedPriorities, priority)) {
            return;
        }
        expiries[priority].cancel();
        watchdogs[priority].cancel();
        pausedPriorities &= ~(1 << priority);
        if (pausedPriorities == 0) {
            endedPausesNs += agenda.nowNs() - pausedSinceNs;
        }
        onResume.run();
    }

    private void bark(int priority) {
        watchdogs[priority].setFor(agenda.nowNs() + watchdogNs);
        onStuck.accept(priority);
    }
}
