package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.capture.CaptureStatus;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.host.CommandException;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Slips of the hand destroy nothing. */
class SlipsPageTest extends PageCase {
    @Test
    void aDoubleClickOnStopKeepsTheCaptureAndANewOneAsksFirst() throws IOException {
        show(USUAL);
        Browser.Spot start = browser.firstClick("#capture", "Start capture");
        browser.spotOf("#capture", "Stop capture");
        browser.secondClick(start);
        connect(ALICE);

        Browser.Spot stop = browser.firstClick("#capture", "Stop capture");
        browser.spotOf("#capture", "Start capture");
        browser.secondClick(stop);
        CaptureStatus kept = target.capture().status();
        assertThat(kept.records()).isPositive();

        browser.press("#capture", "Start capture");
        browser.awaitText("dialog", "can then no longer be downloaded");
        assertThat(target.capture().status()).isEqualTo(kept);
        browser.answer("Discard and start");
        assertThat(target.capture().status().isRunning()).isTrue();
    }

    @Test
    void aDoubleClickNeitherConfirmsNorReachesTheNextRow() throws IOException {
        show(USUAL + "faults: [{action: hold}, {action: status}]");
        browser.firstClick("#faults", "Remove…");
        browser.secondClick(browser.spotOf("dialog", "Remove fault"));
        browser.answer("Cancel");
        assertThat(target.faults().list()).hasSize(2);

        browser.press("#faults", "Remove…");
        browser.answer("Remove fault");
        eventually(() -> assertThat(browser.count("#faults tbody tr")).isOne());
        browser.secondClick(browser.spotOf("#faults", "Remove…"));
        assertThat(browser.text("dialog")).isEmpty();
        assertThat(target.faults().list()).extracting(Fault::id).containsExactly(2);
    }

    @Test
    void cuttingThePowerAsksAndEnterHeldOrPressedTwiceDoesNotAnswer() throws IOException {
        show(USUAL + "faults: [{action: power-loss}]");
        Fault power = target.faults().list().getFirst();
        browser.focus("#faults", "Cut power…");
        browser.keys(Keys.ENTER);
        browser.awaitText("dialog", "lost for good");
        browser.repeatEnter();
        assertThat(browser.text("dialog")).isNotEmpty();
        browser.keys(Keys.ENTER);
        assertThat(browser.text("dialog")).isEmpty();
        assertThat(power.hits()).isZero();

        // The focus is back on the button.
        browser.keys(Keys.ENTER);
        browser.keys(Keys.TAB);
        browser.keys(Keys.ENTER);
        eventually(() -> assertThat(power.hits()).isOne());
    }

    @Test
    void arrowKeysApplyNoAnaStateOnTheWay() throws IOException {
        show(USUAL);
        Namespace disk = connect(ALICE).namespace(1);
        browser.press("#ports", "ANA…");
        browser.click("[name=state][value=optimized]");
        for (int step = 0; step < 4; step++) {
            browser.keys(Keys.ARROW_DOWN);
        }
        browser.keys(Keys.ESCAPE);
        assertThat(browser.run(
                        "return performance.getEntriesByType('resource').some(({name}) => name.includes('/ana/'))"))
                .isEqualTo(false);
        disk.writeZeroes(0, 1);

        browser.press("#ports", "ANA…");
        browser.click("[name=state][value=inaccessible]");
        browser.answer("Apply");
        browser.awaitText("#ports", "inaccessible");
        assertThatThrownBy(() -> disk.writeZeroes(0, 1))
                .isInstanceOfSatisfying(
                        CommandException.class,
                        refusal -> assertThat(Status.code(refusal.status())).isEqualTo(Status.ANA_INACCESSIBLE));
    }
}
