package io.nvmeof.rdma.loop;

import org.agrona.LangUtil;

/** A loop that takes turns only when woken or due, and whose turns take no time. */
final class VirtualLoop implements Loop {
    private final Agenda agenda;
    private final TaskList tasks = new TaskList(LangUtil::rethrowUnchecked);
    private final Agenda.Alarm turn;
    private final Agenda.Alarm alarm;
    private long alarmNs = Task.NEVER;

    VirtualLoop(Agenda agenda) {
        this.agenda = agenda;
        turn = agenda.newAlarm(this::turn);
        alarm = agenda.newAlarm(this::onAlarm);
    }

    @Override
    public long nowNs() {
        return agenda.nowNs();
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
        Agenda.Alarm timer = agenda.newAlarm(() -> {
            action.run();
            wakeup();
        });
        timer.setFor(agenda.nowNs() + delayNs);
        return timer;
    }

    @Override
    public void wakeup() {
        if (!turn.isSet()) {
            turn.setFor(agenda.nowNs());
        }
    }

    private void turn() {
        if (tasks.turn(agenda.nowNs()) > 0) {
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
