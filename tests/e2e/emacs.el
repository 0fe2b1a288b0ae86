;;; Edit AGENTS.md as a user would, and print what was seen as JSON.  -*- lexical-binding: t -*-

(require 'json)

(defun wait-for (what test)
  (with-timeout (60 (error "No %s" what))
    (while (not (funcall test))
      (accept-process-output nil 0.05)
      ;; Batch mode is never idle.
      (mapc #'timer-event-handler (copy-sequence timer-idle-list)))))

(defun visit (file)
  "Open FILE, end the command as the command loop would, and say whether Eglot took it."
  (find-file file)
  (run-hooks 'post-command-hook)
  (and (fboundp 'eglot-managed-p) (eglot-managed-p) t))

(setq eglot-sync-connect t)

(let ((instructions (expand-file-name "AGENTS.md"))
      (seen (list (cons 'outside (visit "~/notes.md")))))
  (visit instructions)
  (flymake-start)
  (wait-for "diagnostic" #'flymake-diagnostics)
  (let ((found (car (flymake-diagnostics))))
    (push (cons 'underlined (buffer-substring (flymake-diagnostic-beg found) (flymake-diagnostic-end found))) seen)
    (goto-char (1+ (flymake-diagnostic-beg found))))
  (let ((last-nonmenu-event ?\r) ; With a key, and not the mouse.
        (completing-read-function (lambda (&rest _) "Write `@docs/style.md`")))
    (eglot-code-actions (point) (point) "quickfix" t))
  (wait-for "end to the diagnostic" (lambda () (not (flymake-diagnostics))))
  (push (cons 'fixed (buffer-string)) seen)

  (goto-char (point-max))
  (insert "@docs/sty")
  (completion-at-point)
  (push (cons 'completed (thing-at-point 'line)) seen)

  (backward-char 4)
  (eglot-hover-eldoc-function (lambda (text &rest _) (push (cons 'hover text) seen)))
  (wait-for "hover" (lambda () (assq 'hover seen)))
  (save-excursion
    (xref-find-definitions "")
    (push (cons 'definition (buffer-name)) seen))
  (princ (json-encode seen)))
