package io.nvmeof.rdma.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DistrictsTest {
    private static final int COUNT = 5;
    private static final long LOOKAHEAD_NS = 100;

    private record Visit(long timeNs, int token) {}

    @Test
    void eachDistrictAndTheMainAgendaSeeWhatTheyWouldInStrictOrder() {
        Model strict = new Model(false);
        Model divided = new Model(true);
        assertThat(divided.clockWentBack).isTrue();
        assertThat(divided.totalsSeenByMain).hasSize(80).isEqualTo(strict.totalsSeenByMain);
        for (int district = 0; district < COUNT; district++) {
            assertThat(divided.visits.get(district))
                    .isSortedAccordingTo(Comparator.comparingLong(Visit::timeNs))
                    .hasSizeGreaterThan(100)
                    .containsExactlyInAnyOrderElementsOf(strict.visits.get(district));
        }
    }

    @Test
    void anAlarmSetFromOutsideTooSoonRingsWithinTheLookaheadAndNeverInThePast() {
        VirtualTime time = new VirtualTime();
        Districts districts = new Districts(time.agenda(), 2, LOOKAHEAD_NS);
        List<Long> rungNs = new ArrayList<>();
        Runnable note = () -> rungNs.add(time.nowNs());
        districts.agenda(0).newAlarm(note).setFor(90);
        districts
                .agenda(1)
                .newAlarm(() -> {
                    districts.agenda(0).newAlarm(note).setFor(20);
                    time.schedule(5, note);
                })
                .setFor(10);
        time.runFor(Duration.ofNanos(1000));
        assertThat(rungNs).containsExactly(90L, 90L, 90L);
    }

    /** Tokens wander within and between districts, each by dice of its own. */
    private static final class Model {
        private final VirtualTime time = new VirtualTime();
        private final List<List<Visit>> visits =
                Stream.<List<Visit>>generate(ArrayList::new).limit(COUNT).toList();
        private final List<Integer> totalsSeenByMain = new ArrayList<>();
        private final IntFunction<Agenda> agendas;
        private boolean clockWentBack;
        private long lastNs;

        Model(boolean isDivided) {
            agendas = isDivided ? new Districts(time.agenda(), COUNT, LOOKAHEAD_NS)::agenda : _ -> time.agenda();
            for (int token = 0; token < 10; token++) {
                visit(token, token % COUNT, new SplittableRandom(token));
            }
            for (int step = 0; step < 40; step++) {
                // Tokens move at even times, and the main agenda looks at odd ones.
                time.schedule(77, this::countVisits);
                time.runFor(Duration.ofNanos(250));
                countVisits();
            }
        }

        private void countVisits() {
            totalsSeenByMain.add(visits.stream().mapToInt(List::size).sum());
        }

        private void visit(int token, int district, SplittableRandom random) {
            clockWentBack |= time.nowNs() < lastNs;
            lastNs = time.nowNs();
            visits.get(district).add(new Visit(lastNs, token));
            int next = random.nextBoolean() ? district : random.nextInt(COUNT);
            long delayNs = 2 * random.nextLong(20) + (next == district ? 0 : LOOKAHEAD_NS + 2);
            agendas.apply(next).newAlarm(() -> visit(token, next, random)).setFor(lastNs + delayNs);
        }
    }
}
