package io.nvmeof.rdma.loop;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Alarms in the order in which they ring, and a clock that moves only from one to the next. Setting an alarm allocates
 * nothing. Not thread-safe.
 */
public final class Agenda {
    private static final int INITIAL_CAPACITY = 64;
    private static final int UNSET = -1;
    private static final int IN_LINE = -2;

    /** A binary heap. Each alarm knows its place in it, so that it can be moved or taken out. */
    private Alarm[] heap = new Alarm[INITIAL_CAPACITY];

    /** Alarms that were set for the present, as every wake-up is. They need no sorting, so they bypass the heap. */
    private final ArrayDeque<Alarm> line = new ArrayDeque<>();

    /** The agenda that has the clock: this one, unless this is one of several {@link Districts}. */
    private final Agenda keeper;

    /** For a district, hears of each alarm that is set while the district is not running. */
    private final @Nullable LongConsumer onSetFromOutside;

    private int size;
    private long nowNs;
    private long settingCount;

    /** How far the caller lets the clock go. */
    private long horizonNs;

    private boolean running;

    public Agenda() {
        keeper = this;
        onSetFromOutside = null;
    }

    Agenda(Agenda keeper, LongConsumer onSetFromOutside) {
        this.keeper = keeper;
        this.onSetFromOutside = onSetFromOutside;
    }

    /** While an alarm rings, the time for which it was set. */
    public long nowNs() {
        return keeper.nowNs;
    }

    public Alarm newAlarm(Runnable action) {
        return new Alarm(action);
    }

    /** When the next alarm rings, or {@link Task#NEVER}. */
    public long nextNs() {
        if (!line.isEmpty()) {
            return keeper.nowNs;
        }
        return size == 0 ? Task.NEVER : heap[0].dueNs;
    }

    /** Rings every alarm that is due by then, and leaves the clock there. The clock never goes back. */
    public void advanceTo(long timeNs) {
        while (nextNs() <= timeNs) {
            ringNext(timeNs);
        }
        nowNs = Math.max(nowNs, timeNs);
    }

    /** The time up to which the keeper has nothing more to ring, and may go. */
    long freeUntilNs() {
        return Math.max(nowNs, Math.min(horizonNs, nextNs()));
    }

    /** Has a district ring what is due in a stretch of time. Leaves the clock at the last alarm. */
    void runThrough(long fromNs, long untilNs) {
        keeper.nowNs = fromNs;
        running = true;
        while (nextNs() <= untilNs) {
            ringNext(untilNs);
        }
        running = false;
    }

    void setClock(long timeNs) {
        nowNs = timeNs;
    }

    void ringNext(long limitNs) {
        horizonNs = limitNs;
        Alarm alarm;
        // Whatever the heap has for the present was set before anything in the line.
        if (line.isEmpty() || (size > 0 && heap[0].dueNs <= keeper.nowNs)) {
            alarm = heap[0];
            alarm.cancel();
            keeper.nowNs = Math.max(keeper.nowNs, alarm.dueNs);
        } else {
            alarm = line.remove();
            alarm.place = UNSET;
        }
        alarm.action.run();
    }

    /** Puts the alarm where it belongs, starting from a vacant place. */
    private void settle(Alarm alarm, int vacancy) {
        int place = vacancy;
        while (place > 0 && alarm.precedes(heap[(place - 1) / 2])) {
            place = fill(place, (place - 1) / 2);
        }
        for (int child = 2 * place + 1; child < size; child = 2 * place + 1) {
            int earlier = child + 1 < size && heap[child + 1].precedes(heap[child]) ? child + 1 : child;
            if (alarm.precedes(heap[earlier])) {
                break;
            }
            place = fill(place, earlier);
        }
        heap[place] = alarm;
        alarm.place = place;
    }

    /** Returns the new vacancy. */
    private int fill(int vacancy, int from) {
        heap[vacancy] = heap[from];
        heap[vacancy].place = vacancy;
        return from;
    }

    /** An action that can be set to run any number of times, once for each setting. */
    public final class Alarm implements Timer {
        private final Runnable action;
        private long dueNs;
        private long order;
        private int place = UNSET;

        private Alarm(Runnable action) {
            this.action = action;
        }

        public boolean isSet() {
            return place != UNSET;
        }

        /** Replaces any earlier setting. Alarms for the same time ring in the order in which they were set. */
        public void setFor(long timeNs) {
            if (onSetFromOutside != null && !running) {
                onSetFromOutside.accept(Math.max(timeNs, keeper.nowNs));
            } else if (timeNs <= keeper.nowNs) {
                cancel();
                place = IN_LINE;
                line.add(this);
                return;
            }
            if (place == IN_LINE) {
                cancel();
            }
            dueNs = Math.max(timeNs, keeper.nowNs);
            order = settingCount++;
            if (!isSet()) {
                if (size == heap.length) {
                    heap = Arrays.copyOf(heap, 2 * size);
                }
                place = size++;
            }
            settle(this, place);
        }

        @Override
        public void cancel() {
            int vacancy = place;
            place = UNSET;
            if (vacancy == IN_LINE) {
                line.remove(this);
            } else if (vacancy != UNSET && vacancy < --size) {
                settle(heap[size], vacancy);
            }
        }

        private boolean precedes(Alarm other) {
            return dueNs < other.dueNs || (dueNs == other.dueNs && order < other.order);
        }
    }
}
