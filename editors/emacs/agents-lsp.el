;;; agents-lsp.el --- Check agents' instruction files with Eglot  -*- lexical-binding: t -*-

(require 'project)

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '(markdown-mode "agents-lsp" "serve")))

(defun agents-lsp-start ()
  "Start Eglot in a project.  Elsewhere the server could be given all of your home folder."
  (when (project-current)
    (eglot-ensure)))

(add-hook 'markdown-mode-hook #'agents-lsp-start)
;; Cursor's rules.
(add-to-list 'auto-mode-alist '("\\.\\(mdc\\|cursorrules\\)\\'" . markdown-mode))
