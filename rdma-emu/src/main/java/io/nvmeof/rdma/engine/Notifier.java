package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.loop.Task;
import org.jspecify.annotations.Nullable;

/** Answers packets that a switch has marked with CNPs. Marks that come too soon after one CNP share the next. */
final class Notifier {
    private final @Nullable CongestionControl control;
    private final Transmitter transmitter;
    private final Scheduler.Ticket ticket;
    private final Scheduler.Alarm alarm;
    private long earliestNs;
    private boolean due;

    Notifier(Engine engine, Transmitter transmitter, Scheduler.Ticket ticket) {
        control = engine.options().congestionControl();
        this.transmitter = transmitter;
        this.ticket = ticket;
        alarm = engine.scheduler().newAlarm(_ -> becomeDue());
    }

    void onMark(long nowNs) {
        transmitter.count(Counter.ECN_MARKS_RECEIVED);
        if (control == null || due || alarm.isSet()) {
            return;
        }
        if (nowNs >= earliestNs) {
            becomeDue();
        } else {
            alarm.set(earliestNs);
        }
    }

    int transmit(long nowNs) {
        if (!due || control == null) {
            return 0;
        }
        if (!transmitter.sendNotification(nowNs)) {
            ticket.markReady();
            return 0;
        }
        due = false;
        earliestNs = nowNs + control.notificationSpacing().toNanos();
        transmitter.count(Counter.CNPS_SENT);
        return 1;
    }

    void stop() {
        due = false;
        alarm.set(Task.NEVER);
    }

    private void becomeDue() {
        due = true;
        ticket.markReady();
    }
}
