/** What a scenario's run found: as a table, as results.json and as report.html. Internal. */
@NullMarked
package io.nvmeof.target.lab.report;

import org.jspecify.annotations.NullMarked;
