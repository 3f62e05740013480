package io.nvmeof.rdma.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AgendaTest {
    private record Setting(int alarm, long dueNs) {}

    @Test
    void alarmsRingByTimeThenByLastSettingHoweverTheyAreMovedAndCancelled() {
        SplittableRandom random = new SplittableRandom(1);
        Agenda agenda = new Agenda();
        List<Setting> rung = new ArrayList<>();
        List<Agenda.Alarm> alarms = IntStream.range(0, 300)
                .mapToObj(index -> agenda.newAlarm(() -> rung.add(new Setting(index, agenda.nowNs()))))
                .toList();
        List<Setting> expected = new ArrayList<>();
        for (int step = 0; step < 3000; step++) {
            int index = random.nextInt(alarms.size());
            expected.removeIf(setting -> setting.alarm() == index);
            if (random.nextInt(4) == 0) {
                alarms.get(index).cancel();
            } else {
                expected.add(new Setting(index, random.nextLong(50)));
                alarms.get(index).setFor(expected.getLast().dueNs());
            }
        }
        agenda.advanceTo(100);
        expected.sort(Comparator.comparingLong(Setting::dueNs));
        assertThat(rung).isEqualTo(expected);
        assertThat(agenda.nowNs()).isEqualTo(100);
        assertThat(agenda.nextNs()).isEqualTo(Task.NEVER);
    }

    @Test
    void anAlarmSetForThePresentRingsAfterThoseAlreadyDue() {
        Agenda agenda = new Agenda();
        List<String> rung = new ArrayList<>();
        Agenda.Alarm late = agenda.newAlarm(() -> rung.add("late at " + agenda.nowNs()));
        agenda.newAlarm(() -> late.setFor(0)).setFor(5);
        agenda.newAlarm(() -> rung.add("due")).setFor(5);
        agenda.newAlarm(() -> rung.add("next")).setFor(6);
        agenda.advanceTo(6);
        assertThat(rung).containsExactly("due", "late at 5", "next");
    }
}
