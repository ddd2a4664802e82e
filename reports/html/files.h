// The files of page/ and queries/, which the build puts into the program.
#ifndef RETICK_REPORTS_HTML_FILES_H
#define RETICK_REPORTS_HTML_FILES_H

// The text of the file with this name, such as "page.html"; or NULL.
const char *html_file(const char *name);

#endif
