package io.nvmeof.rdma.loop;

import org.agrona.LangUtil;

/** A loop that takes turns only when woken or due, and whose turns take no time. */
final class VirtualLoop implements Loop {
    private final VirtualTime time;
    private final TaskList tasks = new TaskList(LangUtil::rethrowUnchecked);
    private final Agenda.Alarm turn;
    private final Agenda.Alarm alarm;
    private long alarmNs = Task.NEVER;

    VirtualLoop(VirtualTime time) {
        this.time = time;
        turn = time.agenda().newAlarm(this::turn);
        alarm = time.agenda().newAlarm(this::onAlarm);
    }

    @Override
    public long nowNs() {
        return time.nowNs();
    }

    @Override
    public void add(Task task) {
        tasks.add(task);
        wakeup();
    }

    @Override
    public void remove(Task task) {
        tasks.remove(task);
    }

    @Override
    public void execute(Runnable action) {
        schedule(0, action);
    }

    @Override
    public Timer schedule(long delayNs, Runnable action) {
        return time.schedule(delayNs, () -> {
            action.run();
            wakeup();
        });
    }

    @Override
    public void wakeup() {
        if (!turn.isSet()) {
            turn.setFor(time.nowNs());
        }
    }

    private void turn() {
        if (tasks.turn(time.nowNs()) > 0) {
            wakeup();
            return;
        }
        long deadlineNs = tasks.nextDeadlineNs();
        if (deadlineNs < alarmNs) {
            alarmNs = deadlineNs;
            alarm.setFor(deadlineNs);
        }
    }

    private void onAlarm() {
        alarmNs = Task.NEVER;
        wakeup();
    }
}
