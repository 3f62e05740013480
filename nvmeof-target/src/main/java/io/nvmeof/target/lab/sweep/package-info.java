/** Running a scenario many times: the points of a sweep, and the threads that work through them. Internal. */
@NullMarked
package io.nvmeof.target.lab.sweep;

import org.jspecify.annotations.NullMarked;
