package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.loop.Task;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.LongConsumer;

/** Gives queue pairs their turns to transmit, and their timeouts. Neither costs anything for an idle queue pair. */
final class Scheduler {
    /** Bounds a turn, so that the link is read again before a peer's ACKs and commands pile up. */
    private static final int PACKETS_PER_TURN = 256;

    private static final int PACKETS_PER_VISIT = 64;

    /** With more than this ready, it pays to ask the link once, instead of having each find it busy for every packet. */
    private static final int FEW_QUEUE_PAIRS = 32;

    private final ArrayDeque<Ticket> ready = new ArrayDeque<>();
    private final ArrayList<Ticket> cohort = new ArrayList<>();
    private final PriorityQueue<Alarm> alarms = new PriorityQueue<>(Comparator.comparingLong(a -> a.alarmNs));

    private final Link link;

    Scheduler(Link link) {
        this.link = link;
    }

    Ticket ticketFor(RcQueuePair queuePair) {
        return new Ticket(queuePair);
    }

    /** An alarm that is not set. Its action is given the time. */
    Alarm newAlarm(LongConsumer action) {
        return new Alarm(action);
    }

    /** Like {@link #transmit}, for a link that batches runs: queue pairs go through the {@link Stage}s together. */
    int transmitInStages(long nowNs) {
        if (ready.size() < 2) {
            return transmit(nowNs);
        }
        int sent = 0;
        while (sent < PACKETS_PER_TURN && cohort.size() < PACKETS_PER_TURN && !ready.isEmpty()) {
            Ticket ticket = ready.remove();
            cohort.add(ticket);
            sent += ticket.queuePair.transmitEarly(Stage.DATA, PACKETS_PER_VISIT, nowNs);
        }
        for (int i = 0; i < cohort.size(); i++) {
            sent += cohort.get(i).queuePair.transmitEarly(Stage.SHORT_REQUESTS, PACKETS_PER_VISIT, nowNs);
        }
        for (int i = 0; i < cohort.size(); i++) {
            sent += cohort.get(i).visit(nowNs);
        }
        cohort.clear();
        // A visit that sends nothing may still have made another queue pair ready.
        return sent > 0 ? sent : transmit(nowNs);
    }

    /** Visits the ready queue pairs in turn, until the link takes nothing from any of them. */
    int transmit(long nowNs) {
        int sent = 0;
        int refusedInARow = 0;
        while (sent < PACKETS_PER_TURN && refusedInARow < ready.size()) {
            if (ready.size() > FEW_QUEUE_PAIRS && link.isBusy()) {
                break;
            }
            Ticket ticket = ready.remove();
            int packets = ticket.visit(nowNs);
            sent += packets;
            if (packets > 0) {
                refusedInARow = 0;
            } else if (ticket.isReady) {
                refusedInARow++;
            }
        }
        return sent;
    }

    int expire(long nowNs) {
        int expired = 0;
        while (nextDeadlineNs() <= nowNs) {
            Alarm alarm = alarms.remove();
            alarm.alarmNs = Task.NEVER;
            if (alarm.deadlineNs <= nowNs) {
                alarm.deadlineNs = Task.NEVER;
                alarm.action.accept(nowNs);
                expired++;
            } else {
                alarm.set(alarm.deadlineNs);
            }
        }
        return expired;
    }

    long nextDeadlineNs() {
        Alarm first = alarms.peek();
        return first == null ? Task.NEVER : first.alarmNs;
    }

    /** One queue pair's place in the scheduler. */
    final class Ticket {
        private final RcQueuePair queuePair;
        private boolean isReady;

        private Ticket(RcQueuePair queuePair) {
            this.queuePair = queuePair;
        }

        /** Asks for a visit. */
        void markReady() {
            if (!isReady) {
                isReady = true;
                ready.add(this);
            }
        }

        private int visit(long nowNs) {
            isReady = false;
            return queuePair.transmit(PACKETS_PER_VISIT, nowNs);
        }
    }

    /** A deadline that is cheap to move. */
    final class Alarm {
        private final LongConsumer action;
        private long deadlineNs = Task.NEVER;
        private long alarmNs = Task.NEVER;

        private Alarm(LongConsumer action) {
            this.action = action;
        }

        boolean isSet() {
            return deadlineNs != Task.NEVER;
        }

        /** For good. An alarm that is only unset would keep its queue pair in memory until it rang. */
        void cancel() {
            if (alarmNs != Task.NEVER) {
                alarms.remove(this);
            }
            alarmNs = Task.NEVER;
            deadlineNs = Task.NEVER;
        }

        /** Every ACK moves a deadline later. That leaves the alarm alone, which moves itself when it rings early. */
        void set(long newDeadlineNs) {
            deadlineNs = newDeadlineNs;
            if (newDeadlineNs < alarmNs) {
                if (alarmNs != Task.NEVER) {
                    alarms.remove(this);
                }
                alarmNs = newDeadlineNs;
                alarms.add(this);
            }
        }
    }
}
