package io.nvmeof.rdma.loop;

/** A loop that takes turns only when woken or due, and whose turns take no time. */
final class VirtualLoop implements Loop {
    private final VirtualTime time;
    private final TaskList tasks = new TaskList();
    private final Runnable turn = this::turn;
    private final Runnable alarm = this::onAlarm;
    private boolean turnScheduled;
    private Timer alarmTimer = Timer.NONE;
    private long alarmNs = Task.NEVER;

    VirtualLoop(VirtualTime time) {
        this.time = time;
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
        if (!turnScheduled) {
            turnScheduled = true;
            time.schedule(0, turn);
        }
    }

    private void turn() {
        turnScheduled = false;
        if (tasks.turn(time.nowNs()) > 0) {
            wakeup();
            return;
        }
        long deadlineNs = tasks.nextDeadlineNs();
        if (deadlineNs < alarmNs) {
            alarmTimer.cancel();
            alarmNs = deadlineNs;
            alarmTimer = time.schedule(deadlineNs - time.nowNs(), alarm);
        }
    }

    private void onAlarm() {
        alarmNs = Task.NEVER;
        wakeup();
    }
}
