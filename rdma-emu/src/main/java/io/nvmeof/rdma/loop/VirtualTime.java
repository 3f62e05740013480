package io.nvmeof.rdma.loop;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * A clock that jumps from event to event, and any number of loops that share it. Everything runs on the thread that
 * calls a {@code run} method, in an order that depends on nothing but the events. Not thread-safe.
 */
public final class VirtualTime {
    private final Agenda agenda = new Agenda();

    public long nowNs() {
        return agenda.nowNs();
    }

    /** For events that recur too often to allocate a timer each time. */
    public Agenda agenda() {
        return agenda;
    }

    public Loop newLoop() {
        return newLoop(agenda);
    }

    /** A loop in one of the {@link Districts} of this clock's agenda. */
    public Loop newLoop(Agenda district) {
        return new VirtualLoop(district);
    }

    /** Runs the action after a delay. Actions due at the same time run in the order they were scheduled. */
    public Timer schedule(long delayNs, Runnable action) {
        Agenda.Alarm alarm = agenda.newAlarm(action);
        alarm.setFor(nowNs() + delayNs);
        return alarm;
    }

    /** Runs every event that is due within the duration, and leaves the clock at its end. */
    public void runFor(Duration duration) {
        agenda.advanceTo(nowNs() + duration.toNanos());
    }

    /** Runs events until the condition holds, and returns false if the limit passes first. */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        long endNs = nowNs() + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (agenda.nextNs() > endNs) {
                agenda.advanceTo(endNs);
                return false;
            }
            agenda.ringNext(endNs);
        }
        return true;
    }
}
