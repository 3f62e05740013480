package io.nvmeof.rdma.loop;

import java.util.Arrays;

/**
 * Agendas for parts of a model that take some time to affect one another. Each runs that far ahead in one go, while its
 * objects are in the processor's cache, and then the clock goes back for the next.
 *
 * <p>Within a district, alarms ring in order and on time. So do those of the main agenda, and those that one district
 * sets for another, provided that they are set further ahead than the lookahead. Others can be late by that much.
 */
public final class Districts {
    private final Agenda main;
    private final long lookaheadNs;
    private final Agenda[] agendas;

    /** No alarm of a district is due before its time here. */
    private final long[] nextNs;

    private final Agenda.Alarm nextRound;
    private long nextRoundNs = Task.NEVER;
    private boolean inRound;

    public Districts(Agenda main, int count, long lookaheadNs) {
        this.main = main;
        this.lookaheadNs = lookaheadNs;
        nextNs = new long[count];
        Arrays.fill(nextNs, Task.NEVER);
        agendas = new Agenda[count];
        Arrays.setAll(agendas, district -> new Agenda(main, dueNs -> onSet(district, dueNs)));
        nextRound = main.newAlarm(this::runRound);
    }

    /** Only for setting alarms and reading the time. It runs when the main agenda does. */
    public Agenda agenda(int district) {
        return agendas[district];
    }

    private void onSet(int district, long dueNs) {
        nextNs[district] = Math.min(nextNs[district], dueNs);
        if (!inRound && dueNs < nextRoundNs) {
            nextRoundNs = dueNs;
            nextRound.setFor(dueNs);
        }
    }

    private void runRound() {
        long fromNs = main.nowNs();
        long untilNs = Math.min(fromNs + lookaheadNs, main.freeUntilNs());
        long reachedNs = fromNs;
        inRound = true;
        for (int district = 0; district < agendas.length; district++) {
            if (nextNs[district] <= untilNs) {
                agendas[district].runThrough(fromNs, untilNs);
                nextNs[district] = agendas[district].nextNs();
                reachedNs = Math.max(reachedNs, main.nowNs());
            }
        }
        inRound = false;
        main.setClock(reachedNs);
        nextRoundNs = Task.NEVER;
        for (long dueNs : nextNs) {
            nextRoundNs = Math.min(nextRoundNs, dueNs);
        }
        if (nextRoundNs != Task.NEVER) {
            nextRound.setFor(nextRoundNs);
        }
    }
}
