// Behaves as MetaEditor's command line is reported to: a UTF-16 log, and exit code 1 for success.
// It also stands in for node.exe, by recording the arguments of any other call.
#include <stdio.h>
#include <string.h>

static void writeLog(const char *path, const char *text) {
  FILE *file = fopen(path, "wb");
  fputs("\xFF\xFE", file);
  for (; *text; text++) fputc(*text, file), fputc(0, file);
  fclose(file);
}

int main(int count, char **args) {
  char source[260] = "", log[260] = "", line[1000];
  FILE *calls = fopen("calls.txt", "ab");
  for (int i = 1; i < count; i++) {
    fprintf(calls, i + 1 < count ? "%s|" : "%s\n", args[i]);
    sscanf(args[i], "/compile:%259s", source);
    sscanf(args[i], "/log:%259s", log);
  }
  fclose(calls);

  FILE *file = fopen(source, "rb");
  if (!file || fopen("be-silent", "rb")) return 0;
  if (fopen("be-broken", "rb")) {
    sprintf(line, "%s(12,5) : error 256: 'x' - undeclared identifier\r\nResult: 10 errors, 0 warnings\r\n", source);
    writeLog(log, line);
    return 0;
  }
  strcpy(source + strlen(source) - 3, "ex5");
  fputs("new build", fopen(source, "wb"));
  writeLog(log, "Result: 0 errors, 0 warnings, 310 msec elapsed\r\n");
  return 1;
}
